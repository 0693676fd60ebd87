"""The flow `compare-translations`."""

from dataclasses import asdict

from ..benchmarking.comparisons import name_on_leaderboard
from ..benchmarking.queries.paired_corpora import current_evaluation
from ..benchmarking.request import CompareTranslationsRequest
from ..benchmarking.statistics.differences import Difference
from ..core.errors import UserError
from ..core.wording import count_of
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.benchmarking import compare_evaluations
from .benchmark_flow import benchmark
from .steps.corpora import find_or_ingest


@flow("compare-translations", "compare {corpus_a} with {corpus_b}")
def compare_translations(
    request: CompareTranslationsRequest, run: Run
) -> tuple[int, list[Difference]]:
    """Return the number of texts that two translations share, and the paired differences on them."""
    name = name_on_leaderboard(request.detector)
    evaluation_a = _evaluation_on(request.corpus_a, request.detector, run)
    evaluation_b = _evaluation_on(request.corpus_b, request.detector, run)
    shared, differences = compare_evaluations(evaluation_a, evaluation_b)
    rows = [
        asdict(difference) | {"emotions": ", ".join(difference.emotions)}
        for difference in differences
    ]
    run.summary.add(
        "Result",
        f"{name} on {request.corpus_a} minus {request.corpus_b}, over {count_of(shared, 'text')}",
        rows=rows,
    )
    return shared, differences


def _evaluation_on(corpus: str, detector: str, run: Run) -> int:
    """Return the id of the detector's evaluation on a corpus, after benchmarking it if it has none."""
    version = find_or_ingest(corpus, run)
    name = name_on_leaderboard(detector)
    if not current_evaluation(version.corpus, name):
        benchmark(version.corpus, [detector], session=run.session)
    evaluation_id = current_evaluation(version.corpus, name)
    if not evaluation_id:
        raise UserError(f"'{name}' has no result on {version.corpus}.")
    return evaluation_id
