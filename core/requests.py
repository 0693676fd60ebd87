"""Request models: each flow declares its options once, as the fields of a `Request`.

The flow's parameters and its form in the Prefect UI are the fields as they stand. The command, the
study step and the Python function take them as flat options: a field marked `Flatten` gives way to
the fields of its own model. A field's docstring is its help everywhere.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, Literal, Self, TypeVar, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from .errors import UserError, suggest_choices, suggest_closest
from .options import option
from .specs import Spec

Marker = TypeVar("Marker")


@dataclass(frozen=True)
class Cli:
    """Marks a field that the command line takes in another way than as `--field-name VALUE`."""

    argument: bool = False
    """It is given by position."""
    several: bool = False
    """The argument takes several values."""
    flags: tuple[str, ...] = ()
    metavar: str | None = None
    commas: bool = False
    """Commas separate the items of the list."""
    omit: bool = False
    """The command does not have it."""


@dataclass(frozen=True)
class Flatten:
    """Marks a field whose own fields are options beside the request's."""

    model: type[BaseModel]
    only: tuple[str, ...] | None = None
    without: tuple[str, ...] = ()
    value_field: str | None = None
    """If the field is also an option itself: the inner field that takes its plain value."""


@dataclass(frozen=True)
class Option:
    """One flat option of a request."""

    field: FieldInfo
    group: str | None = None
    """The request's field that holds it, if it is nested."""

    @property
    def cli(self) -> Cli:
        """How the command line takes it."""
        return _marker(self.field, Cli) or Cli()

    @property
    def types(self) -> list[Any]:
        """The types that it accepts, without None and without constraints."""
        return list(_alternatives(self.field.annotation))

    @property
    def is_list(self) -> bool:
        """Whether it holds several values."""
        return any(get_origin(each) in (list, tuple) for each in self.types)

    @property
    def help(self) -> str:
        """Its description, on one line."""
        return " ".join((self.field.description or "").split())


def _marker(field: FieldInfo, kind: type[Marker]) -> Marker | None:
    return next((each for each in reversed(field.metadata) if isinstance(each, kind)), None)


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for alternative in get_args(annotation):
            yield from _alternatives(alternative)
    elif annotation is not type(None):
        yield annotation


class Budget(Spec):
    """Limits on what one run may spend on LLMs. A run that reaches one stops, and can resume."""

    dollars: PositiveFloat | None = None
    """Stop before LLM requests cost more dollars than this."""
    tokens: PositiveInt | None = None
    """Stop before LLM requests use more tokens than this."""
    dry_run: bool = False
    """Only count the LLM requests and tokens still to do."""


class Request(Spec):
    """The options of one flow. It validates from nested fields and from flat options alike."""

    # A command imports the requests that share a module with its own, and needs only its own.
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Return the flat options by name. A field of the request hides a nested one of its name."""
        return _options_of(cls)

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        """Validate flat options.

        Raises:
            UserError: It names each faulty option as the current interface spells it.
        """
        cls.check_known(options)
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            raise UserError(describe_faults(error, cls._spell_innermost, cls.options())) from None

    @classmethod
    def check_known(cls, options: dict[str, Any]) -> None:
        """Raise `UserError` for the first name that is neither an option nor a field."""
        for name in options:
            if name not in cls.options() and name not in cls.model_fields:
                advice = suggest_choices(name, cls.options())
                raise UserError(f"There is no option {name}. {advice}")

    @classmethod
    def _spell_innermost(cls, path: list[str]) -> str:
        names = [name for name in path if name in cls.options()]
        return option(names[-1]) if names else ".".join(path)

    @classmethod
    def with_lists(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Wrap each single string that is given for a list, so that `by="date"` means `["date"]`."""
        lists = {name for name, each in cls.options().items() if each.is_list}
        return {
            name: [value] if name in lists and isinstance(value, str) else value
            for name, value in options.items()
        }

    @classmethod
    def nest(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Move flat options into the fields that hold them."""
        fields = cls.with_lists(options)
        for group, field in cls.model_fields.items():
            flatten = _marker(field, Flatten)
            if not flatten:
                continue
            names = [name for name, each in cls.options().items() if each.group == group]
            members = {name: fields.pop(name) for name in names if name in fields}
            given = fields.get(group)
            if flatten.value_field and isinstance(given, str):
                given = {flatten.value_field: given}
            if isinstance(given, BaseModel):
                given = given.model_dump(exclude_unset=True)
            is_missing = given is None and field.is_required() and not flatten.value_field
            if is_missing or (members and (given is None or isinstance(given, dict))):
                fields[group] = (given or {}) | members
        return fields

    @model_validator(mode="before")
    @classmethod
    def _accept_flat_options(cls, given: Any) -> Any:
        return cls.nest(given) if isinstance(given, dict) else given

    def llm_budget(self) -> Budget:
        """Return the limits on this run's LLM requests."""
        return getattr(self, "budget", None) or Budget()


@cache
def _options_of(request: type[Request]) -> dict[str, Option]:
    options = {}
    for name, field in request.model_fields.items():
        flatten = _marker(field, Flatten)
        if not flatten or flatten.value_field:
            options[name] = Option(field)
        if flatten:
            excluded = {*request.model_fields, *flatten.without}
            for inner_name, inner_field in flatten.model.model_fields.items():
                if inner_name not in excluded and inner_name in (flatten.only or [inner_name]):
                    options[inner_name] = Option(inner_field, group=name)
    return options


def describe_faults(
    error: ValidationError, spell: Callable[[list[str]], str], known: Iterable[str] = ()
) -> str:
    """Word a validation error, with one sentence for each faulty field.

    Args:
        error: What pydantic raised.
        spell: Names a field, given the path to it.
        known: The names to suggest in place of an unknown one.
    """
    faults = {}
    for fault in error.errors():
        if fault["type"] == "string_type" and isinstance(fault["input"], dict):
            continue  # Of `str | Model`, the user meant the model.
        # Pydantic also puts the names of a union's branches into the path.
        parts = map(str, fault["loc"])
        path = [part for part in parts if re.fullmatch(r"[a-z_]+", part) and part != "str"]
        if fault["type"] == "missing" or fault["input"] is None:
            message = "fill it in"
        elif fault["type"] == "extra_forbidden":
            suggestion = suggest_closest(str(fault["loc"][-1]), known)
            message = f"no such setting. {suggestion}" if suggestion else "no such setting"
        else:
            message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it must")
        faults[spell(path)] = message
    sentences = [
        f"{name}: {message}" if name else message[0].upper() + message[1:]
        for name, message in faults.items()
    ]
    return " ".join(each if each.endswith("?") else f"{each}." for each in sentences)


def _check_is_a_name(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError("give the name under which the URL is kept, and not the URL itself")
    return name


# Types of fields that several requests have.
ARGUMENT = Cli(argument=True)
COMMA_LIST = Cli(commas=True, metavar="A,B")
DETECTOR = Cli(flags=("--detector", "-d"), metavar="NAME")
OUTPUT = Cli(flags=("--output", "-o"), metavar="PATH")
SecretName = Annotated[Annotated[str, AfterValidator(_check_is_a_name)] | None, Cli(metavar="NAME")]
"""The name of an environment variable or of a Prefect Secret that holds a URL."""
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]
DateOrder = Literal["day-first", "month-first"]
CorpusReference = Annotated[
    str,
    ARGUMENT,
    Field(description="A stored corpus, a catalog name, or the path of a YAML spec."),
]
GroupBy = Annotated[tuple[str, ...], Cli(metavar="ATTRIBUTE[:day|week|month|quarter|year]")]
Dates = Annotated[
    DateOrder | None,
    Field(description="Which comes first in 03/04/2024, where the column does not show it."),
]
_ABOUT_BUDGETS = Field(description="Limits on LLM tokens and money.")
LlmBudget = Annotated[Budget | None, Flatten(Budget), _ABOUT_BUDGETS]
LlmBudgetWithoutDryRun = Annotated[
    Budget | None, Flatten(Budget, without=("dry_run",)), _ABOUT_BUDGETS
]
