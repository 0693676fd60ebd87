"""The options of the flows that score detectors."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ..core.requests import (
    ARGUMENT,
    COMMA_LIST,
    DETECTOR,
    Cli,
    CorpusReference,
    Flatten,
    LlmBudget,
    Request,
    Share,
)
from ..corpora.request import LABEL_OPTIONS, InputFile
from ..corpora.spec import Layout, MatchBy
from ..detection.request import Variants

DEFAULT_DETECTORS = ("lexicon", "tfidf")
DEFAULT_MIN_COVERAGE = 0.5
LeastCoverage = Annotated[
    Share,
    Field(
        description="The smallest share of the texts for which a detector must give readable "
        "answers. Below it, the result is rejected."
    ),
]


class BenchmarkRequest(Request):
    """The options of `benchmark`."""

    corpus: CorpusReference
    detectors: Annotated[tuple[str, ...], DETECTOR] = DEFAULT_DETECTORS
    """The detectors to score: catalog names, YAML specs or exports. Change a field with NAME,key=value."""
    limit: PositiveInt | None = None
    """Score only a fixed random sample of this many texts, labelled ones if there are any."""
    grouping: str | None = None
    """Group the emotions first, into 6, 3 or 2 classes, or by a YAML spec."""
    variants: Annotated[Variants | None, Flatten(Variants)] = None
    """Prompts and replicates for the LLMs among the detectors."""
    budget: LlmBudget = None
    skip_unavailable: bool = False
    """Leave out the detectors that this machine cannot run, instead of failing."""
    least_coverage: LeastCoverage = DEFAULT_MIN_COVERAGE


class ImportPredictionsRequest(Request):
    """The options of `import-predictions`."""

    file: InputFile
    """The file with the predictions."""
    corpus: str
    """The corpus that they are about."""
    detector: Annotated[str, Cli(metavar="NAME")]
    """The name to show them under."""
    layout: Annotated[Layout | None, Flatten(Layout, only=LABEL_OPTIONS)] = None
    """The file's columns, if they do not have the usual names."""
    threshold: float | None = None
    """The score from which an emotion counts as present. The default is 0.5."""
    training_corpora: Annotated[tuple[str, ...] | None, COMMA_LIST] = None
    """The corpora that the system was trained on, to count leaks. Empty means none; unset, unknown."""
    least_coverage: LeastCoverage = DEFAULT_MIN_COVERAGE
    match_by: MatchBy = "auto"
    """How rows are matched to texts. With auto, an id counts only where the texts agree too."""


class CompareTranslationsRequest(Request):
    """The options of `compare-translations`."""

    corpus_a: Annotated[str, ARGUMENT]
    """One translation, or the source of both."""
    corpus_b: Annotated[str, ARGUMENT]
    """The other translation."""
    detector: Annotated[str, DETECTOR]
    """The detector. It is benchmarked first on a corpus where it has no result."""
