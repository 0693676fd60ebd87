"""A study is a list of steps in a YAML file. `study_steps.py` has the fields of each step."""

from pydantic import Field, PositiveInt

from ..core.requests import Budget
from ..core.specs import Spec, validate_spec
from ..workspace.spec_files import read_fields
from .steps import AnyStep


class Schedule(Spec):
    cron: str
    timezone: str = "UTC"
    paused: bool = False


class StudySpec(Spec):
    name: str
    description: str = ""
    steps: tuple[AnyStep, ...] = Field(min_length=1)
    schedule: Schedule | None = None
    budget: Budget | None = None
    """Limits for each run, unless the run gives its own."""
    limit: PositiveInt | None = None
    """The sample size, unless the run gives its own."""
    substitute: dict[str, str] = {}
    """Other detectors, models and corpus names to use wherever the steps name these."""


def study_spec(reference: str) -> StudySpec:
    spec = validate_spec(StudySpec, read_fields("studies", reference), reference)

    def substituted(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(dict.fromkeys(map(substituted, value)))
        return spec.substitute.get(value, value) if isinstance(value, str) else value

    names = ("corpus", "corpora", "name", "model", "detector", "detectors", "teacher")
    steps = [
        step.model_copy(update={k: substituted(v) for k, v in step if k in names})
        for step in spec.steps
    ]
    return spec.model_copy(update={"steps": tuple(steps)})
