from pydantic import PositiveInt

from ..core.llm_specs import Budget, Synthesis
from ..core.results import Generated
from ..core.study_steps import SynthesizeStep
from ..jobs.runs import recorded_run
from ..jobs.sessions import SharedSession
from ..jobs.variants import language_model
from ..runtime.prefect_runs import flow
from ..tasks.generation import synthesize_corpus
from ..tasks.handover import generate_on_gpu_pool
from ..tasks.validation import validate_corpus


@flow("synthesize", "synthesize {synthesis.name}")
def synthesize(
    synthesis: Synthesis,
    limit: PositiveInt | None = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> Generated | None:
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
