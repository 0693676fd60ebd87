"""From the detectors that a user names to the specs that are run."""

from contextlib import suppress

from ..core.detections import BASELINES
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..models.base import DetectorSpec
from ..models.llm.detector import LlmSpec
from ..models.registry import detector_spec
from .distillation.students import named_spec
from .queries.evaluations import references_used
from .queries.students import student_specs
from .request import Variants


def detector_specs(references: list[str], variants: Variants | None = None) -> list[DetectorSpec]:
    specs: dict[str, DetectorSpec] = {}
    for spec in (each for one in references for each in _varied(one, variants or Variants())):
        is_false_baseline = spec.name in BASELINES and spec != detector_spec(spec.name)
        if specs.setdefault(spec.name, spec) != spec or is_false_baseline:
            raise UserError(f"Two different detectors are named '{spec.name}'. Rename one.")
    return list(specs.values())


def _varied(reference: str, variants: Variants) -> list[DetectorSpec]:
    if not isinstance(spec := named_spec(reference), LlmSpec):
        return [spec]
    prompts = [f",prompt={prompt}" for prompt in variants.prompts] or [""]
    replicates = ["", *(f",replicate={n}" for n in range(2, variants.replicates + 1))]
    as_text = {"output": "text"} if variants.free_text and spec.output == "auto" else {}
    return [
        detector_spec(reference + prompt + replicate).model_copy(update=as_text)
        for prompt in prompts
        for replicate in replicates
    ]


def specs_used(corpus: str) -> dict[str, DetectorSpec]:
    """By name, the cheap detectors and those that have run on a corpus, if they can still be read."""
    specs: dict[str, DetectorSpec] = {}
    for reference in (*references_used(corpus), *student_specs(), "lexicon", "tfidf"):
        with suppress(UserError):
            spec = named_spec(reference)
            specs.setdefault(spec.name, spec)
    return specs


def with_baselines(specs: list[DetectorSpec], version: CorpusVersion) -> list[DetectorSpec]:
    named = {spec.name for spec in specs}
    baselines = [detector_spec(name) for name in BASELINES if name not in named]
    return [*baselines, *specs] if version.emotions else specs


def language_model(reference: str) -> LlmSpec:
    if not isinstance(spec := detector_spec(reference), LlmSpec):
        raise UserError(f"'{spec.name}' is not a language model.")
    return spec
