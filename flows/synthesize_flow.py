"""The flow `synthesize`."""

from ..detection.resolution.references import language_model_spec
from ..generation.request import SynthesizeRequest
from ..generation.result import GenerationResult
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..studies.steps import SynthesizeStep
from ..tasks.generation import synthesize_corpus
from ..tasks.validation import validate_corpus
from ..tasks.work_pools import generate_on_gpu_pool


@flow("synthesize", "synthesize {synthesis.name}")
def synthesize(request: SynthesizeRequest, run: Run) -> GenerationResult | None:
    """Have an LLM write a corpus. A dry run that still lacks answers returns None."""
    model = language_model_spec(request.synthesis.model)
    if model.requires_gpu and run.delegates_to_gpu_pool(model):
        step = SynthesizeStep(step="synthesize", synthesis=request.synthesis)
        return generate_on_gpu_pool(step, request.limit, model.name, run)
    generated = synthesize_corpus(request.synthesis, model, request.limit, run)
    if not generated:
        return None
    version, result = generated
    validate_corpus(version)
    run.summary.add("Result", str(result))
    return result
