"""What the user asks of sampling and measuring, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, ConfigDict, Field

from .corpus import LabelOrigin
from .errors import UserError, choices
from .labels import fold
from .nested import holder_of
from .specs import Seed, Spec

Purpose = Literal["estimate", "training", "review", "overlap"]
Untested = Literal["unlinked annotators", "too few periods"]
Period = Literal["day", "week", "month", "year"]
DateOrder = Literal["day-first", "month-first"]
MAX_SHEET_ROWS = 100_000
MAX_GROUPS = 2000
NO_VALUE = "(none)"
UNNAMED = "unnamed"
OF_THE_FILE = "(file)"
"""Stands for the annotator of labels that came with a corpus's file, without votes."""
USUAL_OVERLAP = 0.2
Overlap = Annotated[float, Field(ge=0, le=1)]
SheetSize = Annotated[int, Field(ge=1, le=MAX_SHEET_ROWS)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
]


@dataclass(frozen=True)
class By:
    """An attribute or a dotted path into one to group texts by, and the period if it holds dates."""

    attribute: str
    period: Period | None = None

    def __str__(self) -> str:
        return f"{self.attribute}:{self.period}" if self.period else self.attribute

    @staticmethod
    def among(given: str, attributes: Sequence[str], corpus: str) -> "By":
        known = {fold(name): name for name in attributes} | {name: name for name in attributes}

        def find(name: str) -> str | None:
            is_path = holder_of(name, attributes) and ":" not in name
            return known.get(name) or known.get(fold(name)) or (name if is_path else None)

        if found := find(given):
            return By(found)
        name, _, ending = given.rpartition(":")
        if not (found := find(name)):
            wanted = name or given
            raise UserError(f"{corpus} has no attribute '{wanted}'. {choices(wanted, attributes)}")
        for period in get_args(Period):
            if period == fold(ending):
                return By(found, period)
        raise UserError(f"'{ending}' is not a period. {choices(ending, get_args(Period))}")


class SheetRequest(Spec):
    model_config = ConfigDict(populate_by_name=True)

    size: SheetSize
    output: str
    purpose: Purpose = Field("estimate", validation_alias="for")
    emotions: Names = ()
    by: Names = ()
    detector: str | None = None
    only_new: bool = False
    seed: Seed | None = None
    annotators: Names = ()
    overlap: Overlap | None = None


@dataclass(frozen=True)
class LabelsRequest:
    """What the user says of the sheets to add. The flow `add_labels` describes each field."""

    annotator: str | None
    label_origin: LabelOrigin
    only_new: bool
    review: bool | None
    undo_corrections: bool | None
    reassign: bool


@dataclass(frozen=True)
class ReturnedSheet:
    """A file with labels."""

    path: str
    digest: str
    label_origin: LabelOrigin
    is_review: bool


@dataclass(frozen=True)
class StoredSheet(ReturnedSheet):
    id: int
    is_complete: bool
    """Whether all of its answers are stored. Schema 0007 dropped those that another sheet replaced."""
    answers: int
    annotators: list[str]


def stored_spellings(names: Sequence[str], sheets: Sequence[StoredSheet]) -> dict[str, str]:
    """Maps each annotator's name to its spelling on these sheets, so that Ana and ana are one person."""
    known = (name for sheet in sheets for name in sheet.annotators)
    spelled = {fold(name): name for name in (*names, *known)}
    return {name: spelled[fold(name)] for name in names}


@dataclass(frozen=True)
class Drawn:
    """A sheet that was written. With nothing new to draw, there is none."""

    corpus: str
    said: list[str]
    doubted: list[dict[str, Any]] = field(default_factory=list)
    """For a review, the labels that are in doubt."""


@dataclass(frozen=True)
class Added:
    """Labels that came back."""

    corpus: str
    said: list[str]
    agreement: list[dict[str, Any]]


@dataclass(frozen=True)
class Measured:
    """The figures themselves are in the view `emotion_shares`."""

    corpus: str
    detector: str
    measurement_ids: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    moves: list[dict[str, Any]] = field(default_factory=list)
    """The payloads of the events to raise."""
