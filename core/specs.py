"""Specs: small frozen models, and the messages for their faults."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from .errors import UserError, suggest_choices

T = TypeVar("T")
_OPERATIONAL = "operational"
Operational = Annotated[T, _OPERATIONAL]
"""The type of a field that cannot change a prediction. Any other is part of a detector's identity."""
MAX_NAME_CHARACTERS = 200
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_CHARACTERS)
]


@dataclass(frozen=True)
class Formerly:
    """Marks a new field whose default is not how it used to be. A spec stored without it had this."""

    value: object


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

    @classmethod
    def former_values(cls) -> dict[str, Any]:
        return {
            name: mark.value
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Formerly)
        }

    def locations(self) -> set[str]:
        """The fields that only say where a file lies, whose content is hashed."""
        return set()


S = TypeVar("S", bound=BaseModel)


def language_code(code: str) -> str:
    """Returns an ISO 639 code without its region, in two letters if the language has such a code."""
    match = re.fullmatch(r"([a-z]{2,3})([-_][a-z]{2})?", code.strip().lower())
    if match and len(match[1]) == 2:
        return match[1]
    import langcodes

    if match and langcodes.tag_is_valid(match[1]):
        return langcodes.Language.get(match[1]).language or match[1]
    raise ValueError(f"'{code}' is not a language code, such as pt, en or pcm")


Language = Annotated[str, AfterValidator(language_code)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def is_spec_file(reference: str) -> bool:
    return reference.lower().endswith((".yaml", ".yml"))


def validate_spec(model: type[S], fields: dict[str, Any], source: str) -> S:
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
                    message += ". " + suggest_choices(key, model.model_fields).rstrip(".")
            elif problem["type"] == "string_type" and isinstance(problem["input"], date | bool):
                message = "put it in quotes"
            problems.append(f"{key}: {message}" if key else message)
        raise UserError(f"{source}: {'; '.join(problems)}") from None
