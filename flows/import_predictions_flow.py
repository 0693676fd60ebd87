"""The flow `import-predictions`."""

from ..benchmarking.request import ImportPredictionsRequest
from ..benchmarking.result import BenchmarkResult
from ..corpora.spec import Layout, source_file
from ..detection.resolution.references import with_baselines
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.benchmarking import import_prediction_file, score
from ..tasks.summaries import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .steps.corpora import corpus_lookup, find_or_ingest
from .steps.detection import resolve_each, train_and_detect


@flow("import-predictions", "import {detector} for {corpus}")
def import_predictions(request: ImportPredictionsRequest, run: Run) -> BenchmarkResult:
    """Store an outside system's predictions, and score them beside the baselines."""
    version = find_or_ingest(request.corpus, run)
    validate_labels(version)
    source = source_file(request.file)
    declared_versions = corpus_lookup(run).declared_ids(request.training_corpora)
    imported = import_prediction_file(
        source,
        request.layout or Layout(),
        request.threshold,
        request.match_by,
        version,
        request.detector,
        declared_versions,
    )
    result = BenchmarkResult(
        version.corpus, version.id, version.selection(), request.least_coverage
    )
    baselines = resolve_each(with_baselines([], version), version, result, run)
    baseline_jobs = train_and_detect(baselines, version, result, run)
    evaluations = [*(job.evaluation for job in baseline_jobs), imported]
    valid = [evaluation for evaluation in evaluations if validate_predictions(evaluation, result)]
    score(version, valid)
    run.summary.add("What was read", f"The predictions of {request.detector}, from {source.label}")
    show_leaderboards([result], run)
    return result.raise_for_failures()
