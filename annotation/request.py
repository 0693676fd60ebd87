"""The options of `sample`, `annotate` and `add-labels`."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ..core.codebook import Codebook
from ..core.labels import LabelOrigin
from ..core.link_lifetime import LINK_DAYS, MAX_LINK_DAYS
from ..core.requests import (
    DETECTOR,
    OUTPUT,
    Cli,
    CorpusReference,
    Dates,
    Flatten,
    GroupBy,
    LlmBudgetWithoutDryRun,
    Request,
    Share,
)
from ..core.specs import Seed
from ..corpora.request import LABEL_OPTIONS, InputFile
from ..corpora.spec import Layout, NameList

Purpose = Literal["estimate", "training", "review", "overlap"]
MAX_SHEET_ROWS = 100_000
_SHEET_OPTIONS = (*LABEL_OPTIONS, "present_from", "annotator_column")


class _CorpusAndSize(Request):
    corpus: CorpusReference
    size: Annotated[int, Field(ge=1, le=MAX_SHEET_ROWS)]
    """How many texts to draw."""


class _Output(_CorpusAndSize):
    """A base class of its own puts `output` third, where programs pass it by position."""

    output: Annotated[str, OUTPUT]
    """The .xlsx or .csv sheet to write, or a .json file of Label Studio tasks."""


class DrawRequest(_CorpusAndSize):
    """The options that `sample` and `annotate` share."""

    purpose: Purpose = "estimate"
    """What the labels are for. estimate draws at random, to correct shares. training takes the
    texts that a detector would learn most from. review takes disputed or doubtful labels. overlap
    takes texts that other annotators have labelled."""
    emotions: NameList = ()
    """The emotions to label. By default the codebook's, the last draw's, the corpus's, or
    Plutchik's eight."""
    by: GroupBy = ()
    """Attributes to stratify by, so that each group gets labels. Dates take a period: date:week."""
    dates: Dates = None
    detector: Annotated[str | None, DETECTOR] = None
    """The detector that guides a draw for training or review. By default the best on your labels."""
    only_new: bool = False
    """Draw only among the texts that came since the last draw, and never replace a sheet."""
    seed: Seed | None = None
    """The seed of the draw. By default it is derived from the corpus's name."""
    budget: LlmBudgetWithoutDryRun = None
    annotators: NameList = ()
    """Divide the texts among these people. By default, as last time."""
    overlap: Share | None = None
    """The share of the texts that all annotators get. By default as last time, or 0.2."""
    codebook: Annotated[str | SkipJsonSchema[Codebook] | None, Cli(metavar="FILE")] = None
    """A YAML file with the question and the categories' definitions. By default, as last time."""
    only_disputed: bool = False
    """For a review: draw only the texts on which the annotators disagree."""
    weight: Annotated[str | None, Cli(metavar="ATTRIBUTE")] = None
    """A numeric attribute, such as likes, by which `measure` is to weight the texts. Texts with a
    large value are drawn more often, and the largest always."""


class SampleRequest(DrawRequest, _Output):
    """The options of `sample`."""


class AnnotateRequest(DrawRequest):
    """The options of `annotate`."""

    days: Annotated[int, Field(ge=1, le=MAX_LINK_DAYS)] = LINK_DAYS
    """For how many days the links work, if the command or Python makes them."""


class AddLabelsRequest(Request):
    """The options of `add-labels`."""

    file: Annotated[InputFile, Cli(argument=True, metavar="SHEET")]
    """The filled sheet, in any format, or a pattern such as returned/*.xlsx."""
    corpus: str
    """The corpus that the sheet was drawn from."""
    annotator: Annotated[str | None, Cli(metavar="NAME")] = None
    """Who filled the sheet. Under one name, a later answer replaces an earlier one."""
    label_origin: LabelOrigin = "unstated"
    """Whether people or a model gave the labels."""
    only_new: bool = False
    """Skip the files that are missing, still blank, or added already."""
    layout: Annotated[Layout | None, Flatten(Layout, only=_SHEET_OPTIONS)] = None
    """What the sheet's columns and cells mean. A sheet that `sample` wrote rarely needs it."""
    review: bool | None = None
    """Whether the answers overrule the votes. By default they do on a sheet drawn for review."""
    undo_corrections: bool | None = None
    """Whether the answers of a sheet that was added before replace later corrections."""
    reassign: bool = False
    """Withdraw the answers that this file gave before under a wrong name, or in the wrong role as
    a review or as votes."""
