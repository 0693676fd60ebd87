"""The options of the flows that run one detector."""

from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, model_validator
from pydantic.json_schema import SkipJsonSchema

from ..core.drift_options import Drift
from ..core.options import option
from ..core.requests import (
    ARGUMENT,
    DETECTOR,
    OUTPUT,
    Cli,
    Flatten,
    LlmBudget,
    LlmBudgetWithoutDryRun,
    PositiveShare,
    Request,
    SecretName,
)
from ..core.specs import Language, Spec
from ..corpora.request import TEXT_OPTIONS, InputFile
from ..corpora.spec import Layout

# A form shows it as one box, in which commas separate the corpora.
_Corpora = Annotated[str | SkipJsonSchema[list[str]] | None, Cli(metavar="CORPUS")]
TrainedOn = Annotated[
    _Corpora,
    Field(
        description="The corpora to train on, as A,B. For a detector that needs no training, "
        "the corpus whose language and emotions to use."
    ),
]
_LanguageCode = Annotated[Language | None, Cli(metavar="CODE")]
_Detector = Annotated[
    str, DETECTOR, Field(description="A catalog name, or the path of a YAML spec or of an export.")
]


class Variants(Spec):
    """Runs each LLM detector once for each combination of these."""

    prompts: tuple[str, ...] = ()
    """For LLMs: multi-label, basic, mask, percent, numeric or inverse."""
    replicates: PositiveInt = 1
    """Runs of each LLM, with different seeds."""
    free_text: bool = False
    """Ask LLMs for plain text, as the papers do, unless a detector's `output` says otherwise."""
    ignore_codebook: bool = False
    """Prompt LLMs in the papers' wording, even if the corpus has a codebook."""


class PredictRequest(Request):
    """The options of `predict`."""

    file: InputFile
    """The file with the texts, or a corpus. A corpus takes no options for reading or training."""
    detector: _Detector
    output: Annotated[str | None, Cli(flags=OUTPUT.flags, metavar="PATH")] = None
    """The .csv, .xlsx, .jsonl or .parquet file to write. From a form, by default a new CSV file."""
    trained_on: TrainedOn = None
    language: _LanguageCode = None
    """A language code. Without it and without a corpus, it is detected from the texts."""
    layout: Annotated[Layout | None, Flatten(Layout, only=TEXT_OPTIONS)] = None
    """The text column and the label set, if they are not the usual ones."""
    budget: LlmBudgetWithoutDryRun = None
    to_table: Annotated[str | None, Cli(metavar="TABLE")] = None
    """A table of your database, or SCHEMA.TABLE, to upsert into by id in place of a file."""
    database_env: SecretName = None
    """The name of the environment variable that holds that database's URL."""
    database_secret: SecretName = None
    """The name of a Prefect Secret that holds the URL, in place of a variable."""
    drift: Drift = None

    @model_validator(mode="after")
    def _check_destination(self) -> Self:
        if self.output and self.to_table:
            raise ValueError(f"give either {option('output')} or {option('to_table')}, not both")
        if bool(self.database_env) + bool(self.database_secret) != bool(self.to_table):
            raise ValueError(
                f"{option('to_table')} goes with one of {option('database_env')} and "
                f"{option('database_secret')}"
            )
        return self


class ExplainRequest(Request):
    """The options of `explain`."""

    text: Annotated[str, ARGUMENT] = (
        "Estou muito feliz com a notícia, mas tenho medo do que vem depois."
    )
    """The text to explain."""
    detector: _Detector = "lexicon"
    trained_on: TrainedOn = None
    language: _LanguageCode = None
    """A language code. Without it and without a corpus, it is detected from the text."""


class ExportRequest(Request):
    """The options of `export`."""

    detector: Annotated[str, ARGUMENT]
    """A catalog name, or the path of a YAML spec."""
    output: Annotated[str, OUTPUT]
    """The folder to write."""
    trained_on: TrainedOn = None
    language: _LanguageCode = None
    """A language code. A detector without a corpus needs it."""


class DistillRequest(Request):
    """The options of `distill`."""

    teacher: Annotated[str, ARGUMENT]
    """The slow detector: a catalog name, or the path of a YAML spec or of an export."""
    corpus: Annotated[str, Cli(flags=("--on",), metavar="CORPUS")]
    """The corpus with the unlabelled texts."""
    name: str
    """The student's name, which any other run then takes as a detector."""
    student: Annotated[str, Cli(metavar="KIND")] = "student"
    """The kind of student: `student` is the fastest, and `student-minilm` comes closer to its teacher."""
    size: PositiveInt | None = None
    """How many texts the teacher labels. The default is 10,000, or all if there are fewer."""
    share: PositiveShare | None = None
    """The fraction of the unlabelled texts that the teacher labels, such as 0.1, in place of a size."""
    trained_on: _Corpora = None
    """Other corpora with labels to train on, as A,B."""
    budget: LlmBudget = None


class DetectShardsRequest(Request):
    """The work that a run hands to a work pool."""

    orders: list[dict[str, Any]]
    """The detection jobs, each as `Job.describe` writes it."""
    budget: LlmBudget = None
    """What is left of the other run's budget."""
    leads: bool = False
    """Coordinate the jobs: invite other workers, wait for their shards, and finish the rest."""
