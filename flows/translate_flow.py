"""The flow `translate`."""

from ..detection.resolution.references import language_model_spec
from ..generation.request import TranslateRequest
from ..generation.result import GenerationResult
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..studies.steps import TranslateStep
from ..tasks.generation import translate_corpus
from ..tasks.validation import validate_corpus
from ..tasks.work_pools import generate_on_gpu_pool
from .steps.corpora import find_or_ingest


@flow("translate", "translate {translation.corpus} with {translation.model}")
def translate(request: TranslateRequest, run: Run) -> GenerationResult | None:
    """Make a translated corpus. A dry run that still lacks answers returns None."""
    translation = request.translation
    model = language_model_spec(translation.model)
    source = find_or_ingest(translation.corpus, run)
    if model.requires_gpu and run.delegates_to_gpu_pool(model):
        # The other machine knows the corpus by its stored name, not by a path on this one.
        names = {
            "corpus": source.corpus,
            "name": translation.corpus_name(source.corpus, model.name),
        }
        step = TranslateStep(step="translate", translation=translation.model_copy(update=names))
        return generate_on_gpu_pool(step, request.limit, model.name, run)
    generated = translate_corpus(source, translation, model, request.limit, run)
    if not generated:
        return None
    version, result = generated
    validate_corpus(version)
    run.summary.add("Result", str(result))
    return result
