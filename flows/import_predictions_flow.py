"""The flow `import-predictions`."""

from ..benchmarking.request import ImportPredictionsRequest
from ..benchmarking.result import BenchmarkResult
from ..corpora.spec import Layout, source_file
from ..detection.references import with_baselines
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.importing import import_file
from ..tasks.scoring import score
from ..tasks.summarising import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .steps.corpora import declared_versions, stored_or_ingested
from .steps.detection import detect_with


@flow("import-predictions", "import {detector} for {corpus}")
def import_predictions(request: ImportPredictionsRequest, run: Run) -> BenchmarkResult:
    """Store an outside system's predictions, and score them beside the baselines."""
    version = stored_or_ingested(request.corpus, run)
    validate_labels(version)
    source = source_file(request.file)
    imported = import_file(
        source,
        request.layout or Layout(),
        request.threshold,
        request.match_by,
        version,
        request.detector,
        declared_versions(request.training_corpora, run),
    )
    result = BenchmarkResult(version.corpus, version.id, version.sample(), request.least_coverage)
    baselines = detect_with(with_baselines([], version), version, result, run)
    evaluations = [*(job.evaluation for job in baselines), imported]
    score(version, [each for each in evaluations if validate_predictions(each, result)])
    run.summary.add("What was read", f"The predictions of {request.detector}, from {source.label}")
    show_leaderboards([result], run)
    return result.checked()
