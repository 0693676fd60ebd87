"""Reading specs from the catalog, from the store, or from a user's YAML file."""

from pathlib import Path
from typing import Any, Literal

from ..core.errors import UserError, suggest_choices
from ..core.specs import is_spec_file
from ..core.yaml_text import read_yaml
from .api_keys import without_foreign_key
from .files import beside, destination, local_path
from .settings import CATALOG

Shelf = Literal["corpora", "detectors", "studies", "groupings", "formats"]
_SINGULAR = {
    "corpora": "corpus",
    "detectors": "detector",
    "studies": "study",
    "groupings": "grouping",
    "formats": "format",
}
_PATH_KEYS = {
    "path",
    "files",
    "lexicon",
    "template",
    "head",
    "model",
    "encoder",
    "corpus",
    "detector",
    "detectors",
    "teacher",
    "student",
    "grouping",
    "format",
    "trained_on",
    "training_corpora",
}


def catalog_names(shelf: Shelf) -> list[str]:
    return sorted(path.stem for path in (CATALOG / shelf).glob("*.yaml"))


def read_fields(shelf: Shelf, reference: str, _chain: tuple[Path, ...] = ()) -> dict[str, Any]:
    """The fields of a catalog entry or a YAML file, over those of the spec that it `extends`."""
    if is_spec_file(reference):
        path = local_path(reference).resolve()
    elif reference in catalog_names(shelf):
        path = CATALOG / shelf / f"{reference}.yaml"
        reference = str(path)
    else:
        known = suggest_choices(reference, catalog_names(shelf))
        raise UserError(f"There is no {_SINGULAR[shelf]} '{reference}'. {known}")
    if path in _chain:
        raise UserError(f"{path} extends itself.")
    fields = read_yaml(path)
    if not isinstance(fields, dict):
        raise UserError(f"{path} must hold 'key: value' lines.")
    fields = _anchored(fields, reference)
    if parent := str(fields.pop("extends", "")):
        parent = beside(reference, parent) if is_spec_file(parent) else parent
        inherited = without_foreign_key(read_fields(shelf, parent, (*_chain, path)), fields)
        fields = inherited | {"name": path.stem} | fields
    return {"name": path.stem} | fields


def _anchored(value: Any, spec_file: str, key: str = "") -> Any:
    """Makes the paths in a YAML file relative to that file, not to the working folder."""
    if isinstance(value, dict):
        paths = ("output", "sheet", "file") if "step" in value else ()
        return {k: _anchored(v, spec_file, "path" if k in paths else k) for k, v in value.items()}
    if isinstance(value, list):
        return [_anchored(inner, spec_file, key) for inner in value]
    if key in _PATH_KEYS and isinstance(value, str):
        if key in ("path", "files", "head") or is_spec_file(value):
            return beside(spec_file, value)
        if key in ("lexicon", "template"):
            return str(local_path(beside(spec_file, value)))
        if value.startswith(("./", "../", "~")):
            return str(destination(beside(spec_file, value)))
    return value
