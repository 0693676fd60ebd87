"""A study is a list of steps in a YAML file. `study_steps.py` has the fields of each step."""

from pydantic import Field, PositiveInt

from .llm_specs import Budget
from .specs import Spec
from .study_steps import AnyStep

BASELINES = ("prior", "always-absent", "always-present")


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
