"""From the detectors that a user names to their specs.

A reference is a catalog name, a student's name or a path, with any changes to its fields after
commas: `lexicon,threshold=0.5`.
"""

from contextlib import suppress

from ...core.detections import BASELINES
from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion
from ...models.base import DetectorSpec
from ...models.llm.detector import LlmSpec
from ...models.registry import OVERRIDE_SEPARATOR, detector_spec, is_built_in_or_path
from ..distillation.students import stored_students
from ..queries.evaluations import references_used
from ..queries.students import student_specs
from ..request import Variants


def named_spec(reference: str) -> DetectorSpec:
    """Return the spec of any detector: from the catalog, from a path, or a stored student."""
    name = OVERRIDE_SEPARATOR.split(reference.strip())[0]
    return detector_spec(reference, {} if is_built_in_or_path(name) else stored_students(name))


def detector_specs(references: list[str], variants: Variants | None = None) -> list[DetectorSpec]:
    """Return the spec of each reference, and of an LLM one for each variant, without repeats."""
    specs: dict[str, DetectorSpec] = {}
    for reference in references:
        for spec in _variant_specs(reference, variants or Variants()):
            takes_baseline_name = spec.name in BASELINES and spec != detector_spec(spec.name)
            if specs.setdefault(spec.name, spec) != spec or takes_baseline_name:
                raise UserError(f"Two different detectors are named '{spec.name}'. Rename one.")
    return list(specs.values())


def _variant_specs(reference: str, variants: Variants) -> list[DetectorSpec]:
    """Return an LLM's spec for each prompt and replicate, or any other detector's one spec."""
    spec = named_spec(reference)
    if not isinstance(spec, LlmSpec):
        return [spec]
    prompts = [f",prompt={prompt}" for prompt in variants.prompts] or [""]
    replicates = ["", *(f",replicate={n}" for n in range(2, variants.replicates + 1))]
    changes: dict[str, object] = {"ignore_codebook": True} if variants.ignore_codebook else {}
    if variants.free_text and spec.output == "auto":
        changes["output"] = "text"
    return [
        detector_spec(reference + prompt + replicate).model_copy(update=changes)
        for prompt in prompts
        for replicate in replicates
    ]


def specs_used_on(corpus: str) -> dict[str, DetectorSpec]:
    """Return, by name, the detectors that have run on a corpus, the students and the cheap ones.

    A reference that can no longer be read is left out.
    """
    specs: dict[str, DetectorSpec] = {}
    for reference in (*references_used(corpus), *student_specs(), "lexicon", "tfidf"):
        with suppress(UserError):
            spec = named_spec(reference)
            specs.setdefault(spec.name, spec)
    return specs


def with_baselines(specs: list[DetectorSpec], version: CorpusVersion) -> list[DetectorSpec]:
    """Put the baselines before these detectors, if the corpus has labels to score them on."""
    names = {spec.name for spec in specs}
    baselines = [detector_spec(name) for name in BASELINES if name not in names]
    return [*baselines, *specs] if version.emotions else specs


def language_model_spec(reference: str) -> LlmSpec:
    """Return the spec of an LLM, and refuse any other kind of detector."""
    spec = detector_spec(reference)
    if not isinstance(spec, LlmSpec):
        raise UserError(f"'{spec.name}' is not a language model.")
    return spec
