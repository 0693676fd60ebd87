"""A study is a list of steps in a YAML file."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from .frames import FrameRequest
from .llm_specs import Budget, Synthesis, Translation, Variants
from .specs import Spec, read_fields, validated

BASELINES = ("prior", "always-absent", "always-present")
LEAST_COVERAGE = 0.5
Share = Annotated[float, Field(ge=0, le=1)]


class IngestStep(Spec):
    step: Literal["ingest"]
    corpus: str


class TranslateStep(Translation):
    step: Literal["translate"]


class SynthesizeStep(Synthesis):
    step: Literal["synthesize"]


class BenchmarkStep(Variants):
    step: Literal["benchmark"]
    corpus: str
    detectors: tuple[str, ...]
    grouping: str | None = None
    least_coverage: Share = LEAST_COVERAGE
    """Rejects a detector that has a readable answer for a smaller share of the texts."""


class CompareStep(Spec):
    step: Literal["compare-translations"]
    corpora: tuple[str, str]
    detectors: tuple[str, ...]


class FrameStep(FrameRequest):
    step: Literal["frame"]


Step = FrameStep | IngestStep | TranslateStep | SynthesizeStep | BenchmarkStep | CompareStep


class Schedule(Spec):
    cron: str
    timezone: str = "UTC"
    paused: bool = False


class StudySpec(Spec):
    name: str
    description: str = ""
    steps: tuple[Annotated[Step, Field(discriminator="step")], ...] = Field(min_length=1)
    schedule: Schedule | None = None
    budget: Budget | None = None
    """Limits for each run, unless the run gives its own."""
    limit: PositiveInt | None = None
    """The sample size, unless the run gives its own."""
    substitute: dict[str, str] = {}
    """Other detectors, models and corpus names to use wherever the steps name these."""


def study_spec(reference: str) -> StudySpec:
    spec = validated(StudySpec, read_fields("studies", reference), reference)

    def substituted(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(dict.fromkeys(map(substituted, value)))
        return spec.substitute.get(value, value) if isinstance(value, str) else value

    names = ("corpus", "corpora", "name", "model", "detectors")
    steps = [
        step.model_copy(update={k: substituted(v) for k, v in step if k in names})
        for step in spec.steps
    ]
    return spec.model_copy(update={"steps": tuple(steps)})
