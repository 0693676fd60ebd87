"""The flow `compare-translations`."""

from dataclasses import asdict

from ..benchmarking.request import CompareTranslationsRequest
from ..core.errors import UserError
from ..core.wording import count_of
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.comparing import Difference, compare_results, current_result, shown_name
from .benchmark_flow import benchmark
from .steps.corpora import stored_or_ingested


@flow("compare-translations", "compare {corpus_a} with {corpus_b}")
def compare_translations(
    request: CompareTranslationsRequest, run: Run
) -> tuple[int, list[Difference]]:
    """Return the number of texts that two translations share, and the paired differences on them."""
    name = shown_name(request.detector)
    evaluation_a = _evaluation_on(request.corpus_a, request.detector, run)
    evaluation_b = _evaluation_on(request.corpus_b, request.detector, run)
    shared, differences = compare_results(evaluation_a, evaluation_b)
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
    version = stored_or_ingested(corpus, run)
    name = shown_name(detector)
    if not current_result(version, name):
        benchmark(version.corpus, [detector], session=run.session)
    evaluation_id = current_result(version, name)
    if not evaluation_id:
        raise UserError(f"'{name}' has no result on {version.corpus}.")
    return evaluation_id
