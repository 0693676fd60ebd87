"""Training a detector, and running it over the texts that it has not seen."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from ..benchmarking.leaderboards import publish
from ..benchmarking.queries import outdated
from ..core.corpus import TextSelection
from ..core.detections import BASELINES
from ..corpora.queries.versions import CorpusVersion, fetch_texts, get_version
from ..detection.explanation import Explanation, explain_prediction
from ..detection.jobs.base import Job
from ..detection.jobs.corpus import CorpusJob
from ..detection.jobs.handover import shared_with_workers
from ..detection.loading import load_model
from ..detection.resolution.resolved import Fold, ResolvedDetector
from ..detection.training import ensure_trained
from ..runs.artifacts import show_progress
from ..runs.decorators import task
from ..runs.run import Run


@task("register {detector.spec.name}")
def register_evaluation(
    detector: ResolvedDetector,
    version: CorpusVersion,
    selection: TextSelection,
    run: Run,
    for_measurement: bool = False,
) -> CorpusJob:
    """Record the detector's evaluation on a corpus, and return the job that completes it."""
    return CorpusJob.register(detector, version, selection, run.id, for_measurement)


def _training_run_name(parameters: dict[str, Any]) -> str:
    name = f"train {parameters['detector'].spec.name}"
    fold = parameters["fold"]
    return name if fold is None else f"{name}, fold {fold}"


@task(_training_run_name)
def train(detector: ResolvedDetector, fold: Fold, run: Run, is_private: bool = False) -> None:
    """Train a model without the held-out split or fold, or adapt it. Each is done only once."""
    ensure_trained(detector, fold, run, is_private)


@task("detect with {job.name}")
def detect(job: Job, run: Run, is_coordinator: bool = True) -> None:
    """Detect a job's pending texts. With none pending, no model is loaded.

    The job's coordinator invites other workers, waits for the shards that they hold, and
    does what they leave undone. Any other run takes only the shards that are free.
    """
    total = job.pending_texts()
    if not total:
        return
    with (
        shared_with_workers(job) if is_coordinator else nullcontext(),
        show_progress(job.name, total, in_ui=job.name not in BASELINES) as advance,
    ):
        job.work(run, advance, wait=is_coordinator)


@task("ask {job.name} again")
def retry_provisional_answers(job: CorpusJob, run: Run) -> None:
    """Ask an endpoint again where it failed, and recompute the scores if an answer changes."""
    job.retry_provisional(run)
    for version_id in outdated.unscored_versions():
        publish(get_version(version_id))


@task("count the requests of {detector.spec.name}")
def count_requests(
    detector: ResolvedDetector, fold: Fold, text_ids: Sequence[int], run: Run
) -> None:
    """Add the requests that have no stored answer to a dry run's usage. None of them is sent."""
    load_model(detector, fold, run).detect(fetch_texts(text_ids))


@task("explain with {detector.spec.name}")
def explain_text(text: str, detector: ResolvedDetector, run: Run) -> Explanation:
    """Run a trained detector on a text, and find the words behind each emotion."""
    return explain_prediction(load_model(detector, None, run), detector.emotions, text)
