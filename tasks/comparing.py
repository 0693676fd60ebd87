"""Comparing two translations of one corpus."""

from ..benchmarking.comparisons import compare_item_by_item
from ..benchmarking.queries import paired_corpora
from ..benchmarking.statistics.differences import Difference
from ..core.errors import UserError
from ..core.specs import is_spec_file
from ..corpora.queries.versions import CorpusVersion
from ..models.registry import detector_spec
from ..runs.decorators import task


def shown_name(detector: str) -> str:
    """The name that a detector has in the views. An imported one has a name and no spec."""
    is_spec = is_spec_file(detector) or "=" in detector
    return detector_spec(detector).name if is_spec else detector


def current_result(version: CorpusVersion, detector: str) -> int | None:
    return paired_corpora.current_evaluation(version.corpus, detector)


@task("compare item by item")
def compare_results(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    shared, differences = compare_item_by_item(evaluation_a, evaluation_b)
    if not differences:
        raise UserError("The two corpora have no scored text with the same source.")
    return shared, differences
