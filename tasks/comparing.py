"""Comparing two translations of one corpus."""

from ..core.errors import UserError
from ..core.specs import is_spec_file
from ..db import paired_corpora
from ..models.registry import detector_spec
from ..publishing.across_corpora import compare_item_by_item
from ..scoring.differences import Difference
from .corpora import find_corpus
from .runs import step


def shown_name(detector: str) -> str:
    """The name that a detector has in the views. An imported one has a name and no spec."""
    is_spec = is_spec_file(detector) or "=" in detector
    return detector_spec(detector).name if is_spec else detector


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
    shared, differences = compare_item_by_item(*evaluations)
    if not differences:
        raise UserError(f"{corpus_a} and {corpus_b} have no scored text with the same source.")
    return shared, differences
