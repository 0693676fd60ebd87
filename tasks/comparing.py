"""Comparing two translations of one corpus."""

from ..core.errors import UserError
from ..core.statistics import Difference
from ..db import paired_corpora
from .corpora import find_corpus
from .runs import step


def has_result(corpus: str, detector: str) -> bool:
    return paired_corpora.current_evaluation(corpus, detector) is not None


@step
def compare_corpora(corpus_a: str, corpus_b: str, detector: str) -> tuple[int, list[Difference]]:
    versions, evaluations = [find_corpus(corpus_a), find_corpus(corpus_b)], []
    for version in versions:
        if not (found := paired_corpora.current_evaluation(version.corpus, detector)):
            raise UserError(
                f"'{detector}' has no result on {version.corpus}. Benchmark it there first."
            )
        evaluations.append(found)
    shared, differences = paired_corpora.compare_item_by_item(
        *evaluations, single_label=versions[0].single_label
    )
    if not differences:
        raise UserError(f"{corpus_a} and {corpus_b} have no scored text with the same source.")
    return shared, differences
