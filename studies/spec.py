"""A study: a list of steps in a YAML file."""

from typing import Any, Self, TypeVar

from pydantic import BaseModel, Field, PositiveInt, model_validator

from ..core.requests import Budget, SecretName
from ..core.specs import Spec, validate_spec
from ..workspace.spec_files import read_fields
from .steps import AnyStep

Model = TypeVar("Model", bound=BaseModel)
_NAMING_FIELDS = ("corpus", "corpora", "name", "model", "detector", "detectors", "teacher")


class Schedule(Spec):
    """When a study runs by itself."""

    cron: str
    timezone: str = "UTC"
    paused: bool = False


class StudySpec(Spec):
    """The contents of a study's YAML file."""

    name: str
    """The study's name. The default is the file's."""
    description: str = ""
    """What the study is for."""
    steps: tuple[AnyStep, ...] = Field(min_length=1)
    """The steps, each with `step:` and its options."""
    schedule: Schedule | None = None
    """When it runs by itself: `cron`, and if wanted `timezone` and `paused`."""
    budget: Budget | None = None
    """The most `dollars` and `tokens` for each run. A run's own budget overrides it key by key."""
    limit: PositiveInt | None = None
    """Score only a fixed random sample of this many texts of each corpus, unless the run sets a limit."""
    substitute: dict[str, str] = {}
    """Other detectors, models and corpus names to use wherever the steps name these."""
    webhook_env: SecretName = None
    """The name of the environment variable that holds a URL, to which the study's alerts are posted."""
    webhook_secret: SecretName = None
    """The name of a Prefect Secret that holds that URL, in place of a variable."""

    @model_validator(mode="after")
    def _check_one_webhook(self) -> Self:
        if self.webhook_env and self.webhook_secret:
            raise ValueError("give either webhook_env or webhook_secret, not both")
        return self


def study_spec(reference: str) -> StudySpec:
    """Read a study from the catalog or from a YAML file, and apply its substitutions."""
    spec = validate_spec(StudySpec, read_fields("studies", reference), reference)
    steps = tuple(_substituted(step, spec.substitute) for step in spec.steps)
    return spec.model_copy(update={"steps": steps})


def _substituted(model: Model, substitutes: dict[str, str]) -> Model:
    changes: dict[str, Any] = {}
    for name, value in model:
        if isinstance(value, BaseModel):
            changes[name] = _substituted(value, substitutes)
        elif name in _NAMING_FIELDS and isinstance(value, str):
            changes[name] = substitutes.get(value, value)
        elif name in _NAMING_FIELDS and isinstance(value, tuple):
            changes[name] = tuple(dict.fromkeys(substitutes.get(each, each) for each in value))
    return model.model_copy(update=changes)
