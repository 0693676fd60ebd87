"""The base class of specs, their common field types, and validation with readable errors."""

import re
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
from pydantic_core import ErrorDetails

from .errors import UserError, suggest_choices

T = TypeVar("T")
_OPERATIONAL = "operational"
Operational = Annotated[T, _OPERATIONAL]
"""The type of a field that cannot change a prediction. Any other is part of a detector's identity."""
_MAX_PROBLEMS_SHOWN = 3
MAX_NAME_CHARACTERS = 200
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_CHARACTERS)
]


class Spec(BaseModel):
    """Frozen settings that a user writes, usually in YAML. Unknown fields are refused."""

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
        """Return whether a field is declared `Operational`, here or in a base class.

        Base classes count, so that a subclass can change a default without repeating the mark.
        """
        fields = (base.model_fields.get(name) for base in cls.__mro__ if issubclass(base, Spec))
        return any(field and _OPERATIONAL in field.metadata for field in fields)

    def locations(self) -> set[str]:
        """Return the fields that hold a path. An identity hashes the content, not the path."""
        return set()


S = TypeVar("S", bound=BaseModel)


def language_code(code: str) -> str:
    """Return an ISO 639 code without its region, in two letters if the language has such a code."""
    match = re.fullmatch(r"([a-z]{2,3})([-_][a-z]{2})?", code.strip().lower())
    if match and len(match[1]) == 2:
        return match[1]
    import langcodes  # Imported late: it is slow, and two-letter codes do not need it.

    if match and langcodes.tag_is_valid(match[1]):
        return langcodes.Language.get(match[1]).language or match[1]
    raise ValueError(f"'{code}' is not a language code, such as pt, en or pcm")


Language = Annotated[str, AfterValidator(language_code)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def is_spec_file(reference: str) -> bool:
    """Return whether a reference is the path of a YAML file, as opposed to a name."""
    return reference.lower().endswith((".yaml", ".yml"))


def validate_spec(model: type[S], fields: dict[str, Any], source: str) -> S:
    """Build a model from its fields, or raise a `UserError` that names the first few problems.

    Args:
        model: The pydantic class to build.
        fields: Its fields, as the user wrote them.
        source: Where the fields came from, to begin the message with.
    """
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = [fault for fault in error.errors() if not _follows_from_another(fault)]
        problems = [_describe(fault, model) for fault in faults[:_MAX_PROBLEMS_SHOWN]]
        raise UserError(f"{source}: {'; '.join(problems)}") from None


def _follows_from_another(problem: ErrorDetails) -> bool:
    """Return whether a list is too short only because its faulty items were not counted."""
    if problem["type"] != "too_short":
        return False
    return len(problem["input"]) >= problem.get("ctx", {})["min_length"]


def _describe(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """Word one of pydantic's errors for someone who writes YAML."""
    key = ".".join(str(part) for part in problem["loc"])
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "no such setting"
        if len(problem["loc"]) == 1:
            message += ". " + suggest_choices(key, model.model_fields).rstrip(".")
    elif problem["type"] == "string_type" and isinstance(problem["input"], date | bool):
        message = "put it in quotes"  # YAML has read a bare word as a date or a boolean.
    return f"{key}: {message}" if key else message
