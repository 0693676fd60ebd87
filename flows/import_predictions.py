from ..benchmarking.request import LEAST_COVERAGE
from ..benchmarking.result import BenchmarkResult
from ..core.requests import Share
from ..corpora.spec import Layout, MatchBy, SourceFile, source_file
from ..detection.failures import isolate_failure
from ..detection.references import with_baselines
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.detection import detect, register_evaluation
from ..tasks.importing import import_file
from ..tasks.scoring import score
from ..tasks.summarising import show_leaderboards
from ..tasks.training import train
from ..tasks.validation import validate_labels, validate_predictions
from .preparing import declared_versions, resolved_for_corpus, stored_or_ingested


@flow("import-predictions", "import {detector} for {corpus}")
def import_predictions(
    file: str | SourceFile,
    corpus: str,
    detector: str,
    layout: Layout | None = None,
    threshold: float | None = None,
    training_corpora: list[str] | None = None,
    least_coverage: Share = LEAST_COVERAGE,
    match_by: MatchBy = "auto",
) -> BenchmarkResult:
    """Puts an outside system's labels or scores on a corpus's leaderboard.

    Args:
        file: The file with the predictions.
        corpus: The corpus that they are about.
        detector: The name to show them under.
        layout: The file's columns, if they do not have the usual names.
        threshold: The score from which an emotion counts as present. The default is 0.5.
        training_corpora: The corpora that the system learned from, to count leaks. Unset is unknown.
        least_coverage: Reject a file with predictions for a smaller share of the texts.
        match_by: By default an id counts only where the texts agree. Or use the one or the other alone.
    """
    with recorded_run() as run:
        version = stored_or_ingested(corpus, run)
        validate_labels(version)
        declared, source = declared_versions(training_corpora, run), source_file(file)
        imported = import_file(
            source, layout or Layout(), threshold, match_by, version, detector, declared
        )
        result, evaluations = (
            BenchmarkResult(version.corpus, version.id, version.sample(), least_coverage),
            [],
        )
        for baseline in with_baselines([], version):
            with isolate_failure(result, baseline.name):
                job = register_evaluation(
                    resolved_for_corpus(baseline, version, run), version, result.sample, run
                )
                evaluations.append(job.evaluation)
                for fold in job.untrained_folds():
                    train(job.detector, fold, run)
                detect(job, run)
        score(
            version,
            [each for each in (*evaluations, imported) if validate_predictions(each, result)],
        )
        run.summary.add("What was read", f"The predictions of {detector}, from {source.label}")
        show_leaderboards([result], run)
        return result.checked()
