"""A study is a list of steps in a YAML file."""

from typing import Literal

from pydantic import Field, PositiveInt

from .specs import Spec, read_fields, validated

BASELINES = ("prior", "always-absent", "always-present")


class BenchmarkStep(Spec):
    step: Literal["benchmark"] = "benchmark"
    corpus: str
    detectors: tuple[str, ...]
    limit: PositiveInt | None = None


class StudySpec(Spec):
    name: str
    description: str = ""
    steps: tuple[BenchmarkStep, ...] = Field(min_length=1)


def study_spec(reference: str) -> StudySpec:
    return validated(StudySpec, read_fields("studies", reference), reference)
