from contextlib import suppress

from prefect import flow
from pydantic import PositiveInt

from ..core.llm_specs import Budget, Translation
from ..tasks.comparing import Difference, compare_corpora, has_result, shown_name
from ..tasks.corpora import find_corpus
from ..tasks.generation import Generated, translate_corpus
from ..tasks.handover import run_on_gpu_pool_first
from ..tasks.runs import recorded_run
from ..tasks.sessions import Counted, llm_session
from .benchmark import benchmark


@flow(name="translate", flow_run_name="translate {translation.corpus} with {translation.model}")
def translate(
    translation: Translation, limit: PositiveInt | None = None, budget: Budget | None = None
) -> Generated | None:
    """Makes a translated corpus that keeps its source's labels, splits and lineage.

    Args:
        translation: What to translate, with which model, and into which language.
        limit: Translate only this many texts of each split.
        budget: Limits on tokens and money.
    """
    with recorded_run(), llm_session(budget), suppress(Counted):
        run_on_gpu_pool_first([translation.model])
        return translate_corpus(find_corpus(translation.corpus), translation, limit)


@flow(name="compare-translations", flow_run_name="compare {corpus_a} with {corpus_b}")
def compare_translations(
    corpus_a: str, corpus_b: str, detector: str
) -> tuple[int, list[Difference]]:
    """Tests, text by text, whether a detector scores differently on two translations.

    Args:
        corpus_a: One translation, or their source.
        corpus_b: The other translation.
        detector: A detector. It is benchmarked first where it has no result.
    """
    with recorded_run():
        name = shown_name(detector)
        for corpus in (corpus_a, corpus_b):
            if not has_result(corpus, name):
                benchmark(corpus, [detector])
        return compare_corpora(corpus_a, corpus_b, name)
