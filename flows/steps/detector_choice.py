"""Choosing the detector for `measure` and `sample`, and getting its predictions."""

from collections.abc import Sequence

from ...benchmarking.result import BenchmarkResult
from ...core.corpus import TextSelection
from ...corpora.queries.versions import CorpusVersion
from ...detection.jobs.corpus import CorpusJob
from ...detection.queries.evaluations import (
    Evaluation,
    get_evaluation,
    is_imported,
    scored_evaluations,
)
from ...detection.resolution.references import detector_specs, with_baselines
from ...detection.terms import accept_terms
from ...measurement.detector_ranking import (
    DetectorChoice,
    default_candidates,
    evaluation_terms,
    fallback_detector,
)
from ...models.base import DetectorSpec
from ...runs.run import Run
from ...tasks.benchmarking import score
from ...tasks.measuring import pick_best_scored
from ...tasks.validation import validate_labels, validate_predictions
from ...workspace.progress import log
from .detection import resolve_each, train_and_detect


def choose_detector(reference: str | None, version: CorpusVersion, run: Run) -> DetectorChoice:
    """Return the detector that the user named or, without one, the best on the corpus's labels."""
    if reference:
        return find_named_detector(reference, version)
    return score_candidates_and_choose(version, run)


def find_named_detector(reference: str, version: CorpusVersion) -> DetectorChoice:
    """Return the imported predictions of this name, or else the detector that it refers to."""
    for evaluation in scored_evaluations(version.id):
        if evaluation.detector == reference and is_imported(evaluation):
            return evaluation
    return detector_specs([reference])[0]


def score_candidates_and_choose(
    version: CorpusVersion, run: Run, must_learn: bool = False
) -> DetectorChoice:
    """Choose the detector that fits the corpus's labels best, for when the user names none.

    The default candidates are scored on the labels first, and compete with all detectors that are
    already on the leaderboard. With `must_learn`, only those that are trained on labels compete.
    """
    if not version.labelled_texts or run.is_dry_run:
        spec = fallback_detector(version, must_learn)
        log.info("With no labels to choose a detector by, %s is used", spec.name)
        return spec
    validate_labels(version)
    _add_to_leaderboard(default_candidates(version.corpus, must_learn), version, run)
    return pick_best_scored(version, must_learn) or fallback_detector(version, must_learn)


def ensure_predictions(
    detector: DetectorChoice, version: CorpusVersion, selection: TextSelection, run: Run
) -> Evaluation:
    """Run a detector on these texts and score it, unless the choice is of stored predictions.

    The baselines are scored too, if the corpus has labels. A failure of the detector is raised.
    """
    if isinstance(detector, Evaluation):
        accept_terms(detector.detector, evaluation_terms(detector), run)
        return detector
    if version.labelled_texts:
        validate_labels(version)
        _add_to_leaderboard([], version, run)
    result = BenchmarkResult(version.corpus, version.id, selection)
    resolved = resolve_each([detector], version, result, run, for_measurement=True)
    jobs = train_and_detect(resolved, version, result, run, for_measurement=True)
    _validate_and_score(jobs, version, result)
    result.raise_any()
    return get_evaluation(jobs[0].evaluation.id)


def _add_to_leaderboard(specs: Sequence[DetectorSpec], version: CorpusVersion, run: Run) -> None:
    """Score these detectors and the baselines on all labelled texts, unless that has been done.

    One that fails, as it may with too few labels to train on, is left off the leaderboard.
    """
    already_scored = {
        evaluation.detector
        for evaluation in scored_evaluations(version.id)
        if evaluation.n == version.labelled_texts
    }
    candidates = with_baselines(list(specs), version)
    unscored = [spec for spec in candidates if spec.name not in already_scored]
    if not unscored:
        return
    labelled_only = TextSelection(labelled=version.labelled_texts, unlabelled=0)
    result = BenchmarkResult(version.corpus, version.id, labelled_only)
    resolved = resolve_each(unscored, version, result, run)
    jobs = train_and_detect(resolved, version, result, run)
    _validate_and_score(jobs, version, result)


def _validate_and_score(
    jobs: Sequence[CorpusJob], version: CorpusVersion, result: BenchmarkResult
) -> None:
    valid = [
        job.evaluation
        for job in jobs
        if validate_predictions(job.evaluation, result, job.detector.spec)
    ]
    score(version, valid)
