"""The task that compares a detector's results on two translations of one corpus."""

from ..benchmarking.comparisons import compare_translations, name_on_leaderboard
from ..benchmarking.queries.paired_corpora import current_evaluation
from ..benchmarking.statistics.differences import Difference
from ..corpora.queries.versions import CorpusVersion
from ..runs.decorators import task


def shown_name(detector: str) -> str:
    """Return the name that a detector has in the views."""
    return name_on_leaderboard(detector)


def current_result(version: CorpusVersion, detector: str) -> int | None:
    """Return the id of a detector's evaluation on the corpus's leaderboard, if it has one."""
    return current_evaluation(version.corpus, detector)


@task("compare item by item")
def compare_results(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    """Test A minus B on the items that both share, and return their number and the differences."""
    return compare_translations(evaluation_a, evaluation_b)
