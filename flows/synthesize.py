from pydantic import PositiveInt

from ..core.requests import Budget
from ..detection.references import language_model
from ..generation.request import Synthesis
from ..generation.result import GenerationResult
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import recorded_run
from ..studies.steps import SynthesizeStep
from ..tasks.generation import synthesize_corpus
from ..tasks.handover import generate_on_gpu_pool
from ..tasks.validation import validate_corpus


@flow("synthesize", "synthesize {synthesis.name}")
def synthesize(
    synthesis: Synthesis,
    limit: PositiveInt | None = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> GenerationResult | None:
    """Has a model write news stories for each topic and emotion: a model-labelled corpus.

    Args:
        synthesis: The model, the grid of topics and emotions, and the length of a story.
        limit: Write only about this many texts, with fewer topics if need be.
        budget: Limits on tokens and money.
    """
    with recorded_run(budget, session) as run:
        model = language_model(synthesis.model)
        if model.requires_gpu and run.hands_over(model):
            step = SynthesizeStep.model_validate(dict(synthesis) | {"step": "synthesize"})
            return generate_on_gpu_pool(step, limit, model.name, run)
        if not (made := synthesize_corpus(synthesis, model, limit, run)):
            return None
        corpus, generated = made
        validate_corpus(corpus)
        run.summary.add("Result", str(generated))
        return generated
