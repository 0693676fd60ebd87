from contextlib import suppress

from prefect import flow
from pydantic import PositiveInt

from ..core.llm_specs import Budget, Synthesis
from ..tasks.generation import Generated, synthesize_corpus
from ..tasks.handover import run_on_gpu_pool_first
from ..tasks.runs import recorded_run
from ..tasks.sessions import Counted, llm_session


@flow(name="synthesize", flow_run_name="synthesize {synthesis.name}")
def synthesize(
    synthesis: Synthesis, limit: PositiveInt | None = None, budget: Budget | None = None
) -> Generated | None:
    """Has a model write news stories for each topic and emotion: a model-labelled corpus.

    Args:
        synthesis: The model, the grid of topics and emotions, and the length of a story.
        limit: Write only about this many texts, with fewer topics if need be.
        budget: Limits on tokens and money.
    """
    with recorded_run(), llm_session(budget), suppress(Counted):
        run_on_gpu_pool_first([synthesis.model])
        return synthesize_corpus(synthesis, limit)
