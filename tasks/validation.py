"""Tasks that run the validation gates of corpora and predictions."""

from ..benchmarking.result import BenchmarkResult
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..models.base import DetectorSpec
from ..runs.decorators import task
from ..runs.run import current_run_id
from ..validation import gates


@task("validate {version.corpus}")
def validate_corpus(version: CorpusVersion, was_read: bool = False) -> CorpusVersion:
    """Validate a version and make it the current one. Return the version that is then current."""
    return gates.admit_corpus(version, current_run_id(), was_read)


@task("validate the labels of {version.corpus}")
def validate_labels(version: CorpusVersion) -> None:
    """Refuse labels on which always predicting an emotion would be perfect."""
    gates.check_labels(version, current_run_id())


@task("validate {evaluation.detector}")
def validate_predictions(
    evaluation: Evaluation, result: BenchmarkResult, spec: DetectorSpec | None = None
) -> bool:
    """Return whether the predictions should be scored: they are valid, and not yet published.

    A failure is recorded in `result`. Imported predictions have no `spec`.
    """
    are_probabilities = bool(spec and spec.scores_are_probabilities)
    return gates.admit_predictions(
        evaluation, result, result.least_coverage, are_probabilities, current_run_id()
    )
