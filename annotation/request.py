"""What the user asks of sampling and measuring, and what comes back."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from ..core.labels import LabelOrigin
from ..core.requests import Names
from ..core.specs import Seed, Spec

Purpose = Literal["estimate", "training", "review", "overlap"]
MAX_SHEET_ROWS = 100_000
USUAL_OVERLAP = 0.2
Overlap = Annotated[float, Field(ge=0, le=1)]
SheetSize = Annotated[int, Field(ge=1, le=MAX_SHEET_ROWS)]


class SampleRequest(Spec):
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
class AddLabelsRequest:
    """What the user says of the sheets to add. The flow `add_labels` describes each field."""

    annotator: str | None
    label_origin: LabelOrigin
    only_new: bool
    review: bool | None
    undo_corrections: bool | None
    reassign: bool
