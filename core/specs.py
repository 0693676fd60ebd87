"""Specs: small frozen models, read from the catalog or from a user's YAML file."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from .errors import UserError, choices
from .paths import user_path
from .settings import CATALOG
from .store import local_path
from .yaml_text import read_yaml

Shelf = Literal["corpora", "detectors", "studies", "groupings"]
_SINGULAR = {
    "corpora": "corpus",
    "detectors": "detector",
    "studies": "study",
    "groupings": "grouping",
}
_PATH_KEYS = {
    "path",
    "files",
    "lexicon",
    "template",
    "model",
    "encoder",
    "corpus",
    "detectors",
    "grouping",
    "trained_on",
    "training_corpora",
}


T = TypeVar("T")
_OPERATIONAL = "operational"
Operational = Annotated[T, _OPERATIONAL]
"""The type of a field that cannot change a prediction. Any other is part of a detector's identity."""


class Spec(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        use_attribute_docstrings=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
    )

    @classmethod
    def is_operational(cls, name: str) -> bool:
        """A subclass that only gives a field another default need not say so again."""
        declared = (kind.model_fields.get(name) for kind in cls.__mro__ if issubclass(kind, Spec))
        return any(field and _OPERATIONAL in field.metadata for field in declared)

    def locations(self) -> set[str]:
        """The fields that only say where a file lies, whose content is hashed."""
        return set()


S = TypeVar("S", bound=BaseModel)


def language_code(code: str) -> str:
    if not (match := re.fullmatch(r"([a-z]{2})([-_][a-z]{2})?", code.strip().lower())):
        raise ValueError(f"'{code}' is not a two-letter language code, such as pt or en")
    return match[1]


Language = Annotated[str, AfterValidator(language_code)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def is_spec_file(reference: str) -> bool:
    return reference.lower().endswith((".yaml", ".yml"))


def catalog_names(shelf: Shelf) -> list[str]:
    return sorted(path.stem for path in (CATALOG / shelf).glob("*.yaml"))


def read_fields(shelf: Shelf, reference: str, _chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The fields of a catalog entry or a YAML file, over those of the spec that it `extends`."""
    if is_spec_file(reference):
        path = local_path(reference).resolve()
    elif reference in catalog_names(shelf):
        path = CATALOG / shelf / f"{reference}.yaml"
    else:
        known = choices(reference, catalog_names(shelf))
        raise UserError(f"There is no {_SINGULAR[shelf]} '{reference}'. {known}")
    if path in _chain:
        raise UserError(f"{path} extends itself.")
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise UserError(f"{path} must hold 'key: value' lines.")
    fields = _anchored(fields, path.parent)
    if parent := str(fields.pop("extends", "")):
        parent = (
            str(path.parent / parent) if is_spec_file(parent) and "://" not in parent else parent
        )
        fields = read_fields(shelf, parent, (*_chain, path)) | {"name": path.stem} | fields
    return {"name": path.stem} | fields


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """Makes the paths in a YAML file relative to that file, not to the working folder."""
    if isinstance(value, dict):
        return {name: _anchored(inner, folder, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_anchored(inner, folder, key) for inner in value]
    if key in _PATH_KEYS and isinstance(value, str):
        is_path = (
            key in ("path", "files") or is_spec_file(value) or value.startswith(("./", "../", "~"))
        )
        if (is_path or key in ("lexicon", "template")) and "://" not in value:
            return str((folder / user_path(value)).resolve())
    return value


def validated(model: type[S], fields: dict[str, Any], source: str) -> S:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:3]:
            key = ".".join(str(part) for part in problem["loc"])
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                message = "no such setting"
                if len(problem["loc"]) == 1:
                    message += ". " + choices(key, model.model_fields).rstrip(".")
            elif problem["type"] == "string_type" and isinstance(problem["input"], date | bool):
                message = "put it in quotes"
            problems.append(f"{key}: {message}" if key else message)
        raise UserError(f"{source}: {'; '.join(problems)}") from None
