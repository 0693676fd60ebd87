"""One detector's way to the leaderboard, such that its failure spares the others."""

import errno
from dataclasses import dataclass, field

from ..core.corpus import Sample
from ..core.errors import Unavailable, UserError, first_line
from ..core.llm_specs import Variants
from ..core.study_spec import BASELINES, LEAST_COVERAGE
from ..db import evaluations
from ..db.answers import storable
from ..db.connection import OUTAGES
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..models.base import DetectorSpec
from ..models.llm.detector import LlmSpec
from ..models.registry import detector_spec
from .detection import ask_again, detect, request
from .validation import validate_predictions


@dataclass
class Result:
    """What a benchmark did. Its figures are in the views."""

    corpus: str
    version_id: int
    sample: Sample
    least_coverage: float = LEAST_COVERAGE
    failed: dict[str, str] = field(default_factory=dict)
    """Detectors that did not reach the leaderboard, with the reason."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Detectors that this machine cannot run, with what it lacks."""

    @property
    def n(self) -> int:
        return self.sample.labelled

    def checked(self, may_leave_out: bool = False) -> "Result":
        if not may_leave_out:
            self.failed, self.left_out = self.failed | self.left_out, {}
        if self.failed:
            raise Incomplete([self])
        return self


class Incomplete(UserError):
    """Some detectors failed. The others are on the leaderboard."""

    def __init__(self, results: list[Result]) -> None:
        problems = (f"{name}: {why}" for result in results for name, why in result.failed.items())
        super().__init__("\n".join(dict.fromkeys(problems)))
        self.results = results


def _varied(reference: str, variants: Variants) -> list[str]:
    if not isinstance(detector_spec(reference), LlmSpec):
        return [reference]
    prompts = [f",prompt={prompt}" for prompt in variants.prompts] or [""]
    replicates = ["", *(f",replicate={n}" for n in range(2, variants.replicates + 1))]
    return [reference + prompt + replicate for prompt in prompts for replicate in replicates]


def detector_specs(references: list[str], variants: Variants | None = None) -> list[DetectorSpec]:
    specs: dict[str, DetectorSpec] = {}
    varied = [
        each for reference in references for each in _varied(reference, variants or Variants())
    ]
    for spec in map(detector_spec, varied):
        if variants and variants.free_text and isinstance(spec, LlmSpec) and spec.output == "auto":
            spec = spec.model_copy(update={"output": "text"})
        if specs.setdefault(spec.name, spec) != spec or (
            spec.name in BASELINES and spec != detector_spec(spec.name)
        ):
            raise UserError(f"Two different detectors are named '{spec.name}'. Rename one.")
    return list(specs.values())


def with_baselines(specs: list[DetectorSpec], version: Version) -> list[DetectorSpec]:
    named = {spec.name for spec in specs}
    baselines = [detector_spec(name) for name in BASELINES if name not in named]
    return [*baselines, *specs] if version.emotions else specs


def predict_and_validate(version: Version, spec: DetectorSpec, result: Result) -> int | None:
    """The id of the evaluation if it is ready to be scored. Problems go into `result`."""
    evaluation = None
    try:
        bound, evaluation = request(version, spec, result.sample)
        ask_again(bound, evaluation)
        if evaluation.status != "published":
            detect(bound, evaluation)
    except Exception as error:
        if _stops_every_detector(error):
            raise
        problems = result.left_out if isinstance(error, Unavailable) else result.failed
        reason = problems[spec.name] = _described(error)
        if evaluation:
            evaluations.hold_back(evaluation.id, "pending", storable(reason))
        return None
    return validated(evaluation, result)


def _stops_every_detector(error: Exception) -> bool:
    return isinstance(error, OUTAGES) or getattr(error, "errno", None) == errno.ENOSPC


def _described(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    return f"It failed unexpectedly, with {type(error).__name__}: {first_line(error)}"


def validated(evaluation: Evaluation, result: Result) -> int | None:
    if evaluation.status == "published":
        return None
    if reason := validate_predictions(evaluation.id, result.least_coverage):
        result.failed[evaluation.detector] = f"Its predictions failed validation: {reason}."
        return None
    return evaluation.id
