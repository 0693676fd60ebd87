"""The list of flows. The commands, the deployments, `affectbench.flows` and the docs follow it.

It names request models as strings, so that reading it imports nothing: `--help` stays instant, and
a command pays only for its own flow.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .requests import Request


@dataclass(frozen=True)
class FlowEntry:
    """Where a flow's request model is, and how the interfaces present the flow."""

    name: str
    """Its name in Prefect and in a study. Its function is in `flows/<name>_flow.py`."""
    request: str
    """Its request model, as `module:class` below `affectbench`."""
    summary: str
    """Its line in `affectbench --help`, and the description of its form."""
    title: str = ""
    """The name of its deployment, by which the Prefect UI sorts."""
    section: str = ""
    """The heading that its command has in `affectbench --help`."""
    command: str = ""
    """The name of its command, if that is not `name`."""
    is_study_step: bool = False
    internal_pools: tuple[str, ...] = ()
    """For a flow that only other runs start: the work pools that it is deployed to."""

    def __post_init__(self) -> None:
        if not self.internal_pools and not (self.title and self.section):
            raise ValueError(f"The flow {self.name} needs a title and a section.")

    @property
    def function_name(self) -> str:
        """The flow's name in `affectbench.flows`."""
        return self.name.replace("-", "_")

    @property
    def command_name(self) -> str:
        """The word after `affectbench` that runs the flow."""
        return self.command or self.name

    def request_model(self) -> "type[Request]":
        """Import and return the flow's request model."""
        return resolve_name(f"affectbench.{self.request}")


_ENTRIES = (
    FlowEntry(
        "ingest",
        "corpora.request:IngestRequest",
        "Read, store and validate a corpus, and show its health.",
        title="1. Bring a file",
        section="Bring texts",
        is_study_step=True,
    ),
    FlowEntry(
        "benchmark",
        "benchmarking.request:BenchmarkRequest",
        "Score detectors on a corpus, beside the baselines.",
        title="2. Benchmark detectors",
        section="Choose a detector",
        is_study_step=True,
    ),
    FlowEntry(
        "sample",
        "annotation.request:SampleRequest",
        "Draw texts, and write a sheet on which to label them.",
        title="Measure 1. Draw texts to label",
        section="Measure emotions",
        is_study_step=True,
    ),
    FlowEntry(
        "annotate",
        "annotation.request:AnnotateRequest",
        "Draw texts for annotators to label in the browser, each through a private link.",
        title="Measure 1. Draw texts to label in the browser",
        section="Measure emotions",
    ),
    FlowEntry(
        "add-labels",
        "annotation.request:AddLabelsRequest",
        "Add the labels of a filled sheet to a corpus.",
        title="Measure 2. Add the labels",
        section="Measure emotions",
        is_study_step=True,
    ),
    FlowEntry(
        "measure",
        "measurement.request:MeasureRequest",
        "Estimate each emotion's share, corrected by your labels, with its interval.",
        title="Measure 3. Get the shares",
        section="Measure emotions",
        is_study_step=True,
    ),
    FlowEntry(
        "predict",
        "detection.request:PredictRequest",
        "Label a file or a corpus, and write the labels and scores to a file or a table.",
        title="3. Label a file",
        section="Label your texts",
        is_study_step=True,
    ),
    FlowEntry(
        "explain",
        "detection.request:ExplainRequest",
        "Show the words behind each emotion, or an LLM's prompt and answer.",
        title="Explain a text",
        section="Label your texts",
    ),
    FlowEntry(
        "distill",
        "detection.request:DistillRequest",
        "Train a fast detector on what a slow one says about your texts.",
        title="Distil a fast detector",
        section="Label your texts",
        is_study_step=True,
    ),
    FlowEntry(
        "export",
        "detection.request:ExportRequest",
        "Write a detector into a folder that works anywhere, with a card of its scores.",
        title="Export a detector",
        section="Label your texts",
    ),
    FlowEntry(
        "translate",
        "generation.request:TranslateRequest",
        "Translate a corpus, keeping its labels, splits and lineage.",
        title="Translate a corpus",
        section="Bring texts",
        is_study_step=True,
    ),
    FlowEntry(
        "synthesize",
        "generation.request:SynthesizeRequest",
        "Have an LLM write a model-labelled corpus of news stories.",
        title="Synthesize a corpus",
        section="Bring texts",
        is_study_step=True,
    ),
    FlowEntry(
        "import-predictions",
        "benchmarking.request:ImportPredictionsRequest",
        "Put an outside system's labels or scores on the leaderboard.",
        title="Import predictions",
        section="Choose a detector",
    ),
    FlowEntry(
        "study",
        "studies.request:StudyRequest",
        "Run the steps of a study, as far as this machine can.",
        title="Run a study",
        section="Choose a detector",
        command="run",
    ),
    FlowEntry(
        "report",
        "report.request:ReportRequest",
        "Write one self-contained HTML page of the results.",
        title="4. Write a report",
        section="Read the results",
    ),
    FlowEntry(
        "compare-translations",
        "benchmarking.request:CompareTranslationsRequest",
        "Test whether a detector scores differently on two translations.",
        title="Compare translations",
        section="Read the results",
        is_study_step=True,
    ),
    FlowEntry(
        "frame",
        "frames.request:FrameRequest",
        "Build a word's semantic frame and emotion profile.",
        title="Frame a word",
        section="Read the results",
        is_study_step=True,
    ),
    FlowEntry(
        "detect-shards",
        "detection.request:DetectShardsRequest",
        "Train and detect for another run.",
        internal_pools=("cpu", "gpu"),
    ),
    FlowEntry(
        "study-turn",
        "studies.plan:StudyTurnRequest",
        "Run the steps of a study that need one large model, which is loaded once.",
        internal_pools=("gpu",),
    ),
)
FLOWS = {entry.name: entry for entry in _ENTRIES}
USER_FLOWS = {name: entry for name, entry in FLOWS.items() if not entry.internal_pools}
"""The flows that have a command and a form."""


def flow_with_option(name: str) -> FlowEntry | None:
    """Return the first flow that has an option of this name."""
    for entry in USER_FLOWS.values():
        if name in entry.request_model().options():
            return entry
    return None
