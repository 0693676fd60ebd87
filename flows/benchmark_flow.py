"""The flow `benchmark`."""

from ..benchmarking.groupings import grouping_spec
from ..benchmarking.request import BenchmarkRequest
from ..benchmarking.result import BenchmarkResult
from ..detection.resolution.references import detector_specs, with_baselines
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.benchmarking import group_emotions, score
from ..tasks.summaries import show_health, show_leaderboards
from ..tasks.validation import validate_corpus, validate_labels, validate_predictions
from .steps.corpora import find_or_ingest
from .steps.detection import count_llm_requests, resolve_each, train_and_detect


@flow("benchmark", "benchmark {corpus}")
def benchmark(request: BenchmarkRequest, run: Run) -> BenchmarkResult:
    """Run detectors on a corpus, and put them on its leaderboard beside the baselines."""
    specs = detector_specs(list(request.detectors), request.variants)
    version = find_or_ingest(request.corpus, run)
    if request.grouping:
        version = validate_corpus(group_emotions(version, grouping_spec(request.grouping)))
    validate_labels(version)
    selection = version.selection(request.limit)
    result = BenchmarkResult(version.corpus, version.id, selection, request.least_coverage)
    if run.is_dry_run:
        count_llm_requests(specs, version, selection, run)
        return result

    # The result also collects the detectors that fail.
    detectors = resolve_each(with_baselines(specs, version), version, result, run)
    jobs = train_and_detect(detectors, version, result, run)
    valid = [
        job.evaluation
        for job in jobs
        if validate_predictions(job.evaluation, result, job.detector.spec)
    ]
    score(version, valid)
    show_leaderboards([result], run)
    if not run.is_nested:
        show_health(version, run)
        run.summary.add_next_step("Write the report", version.corpus)
    return result.raise_for_failures(request.skip_unavailable)
