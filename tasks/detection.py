"""Running a detector over the texts that it has not seen."""

from collections.abc import Sequence

from ..benchmarking.leaderboards import publish
from ..benchmarking.queries import outdated
from ..core.chat import Outage
from ..core.corpus import Sample
from ..core.detections import BASELINES
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion, fetch_texts, get_version
from ..detection.jobs.base import Job
from ..detection.jobs.corpus import CorpusJob
from ..detection.queries import evaluations, predictions
from ..detection.resolution import ResolvedDetector, load
from ..runs import pools
from ..runs.artifacts import shown_progress
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.progress import log
from ..workspace.settings import Settings


@task("enter {detector.spec.name}")
def register_evaluation(
    detector: ResolvedDetector,
    version: CorpusVersion,
    sample: Sample,
    run: Run,
    measures: bool = False,
) -> CorpusJob:
    """From now on, the detector's name stands for it on this corpus."""
    name = detector.spec.name
    if version.emotions and not set(detector.emotions) & set(version.emotions):
        named = ", ".join(detector.emotions)
        raise UserError(f"{name} names none of {version.corpus}'s labels. It names: {named}.")
    evaluation = evaluations.request_evaluation(
        version.id, name, detector.id, sample, detector.declarations(), run.id
    )
    if evaluation.status == "rejected":
        predictions.discard_malformed(evaluation.id)
    return CorpusJob(detector, evaluation, run.id, measures)


@task("detect with {job.name}")
def detect(job: Job, run: Run, leads: bool = True) -> None:
    """With nothing to do it loads no model. The run that leads calls helpers, and ends the job."""
    if not (total := job.pending_texts()):
        return
    own_pool, helpers = Settings().pool, 0
    pool = "gpu" if job.detector.spec.uses_gpu and own_pool == "gpu" else "cpu"
    if leads and job.spare_shards():
        helpers = min(pools.online_workers(pool) - (own_pool == pool), job.spare_shards())
    with (
        pools.helped("detect-shards", pool, {"orders": [job.order()]}, helpers),
        shown_progress(job.name, total, in_ui=job.name not in BASELINES) as advance,
    ):
        job.work(run, advance, wait=leads)


@task("ask {job.name} again")
def ask_again(job: CorpusJob, run: Run) -> None:
    """An endpoint's context may have grown, or its fault may have passed."""
    try:
        for fold, before in job.provisional.items():
            found = load(job.detector, fold, run).detect(fetch_texts(list(before)))
            if found.statuses() != list(before.values()):
                predictions.replace_predictions(job.detector.id, list(before), found)
    except Outage as outage:
        log.warning("%s keeps its stored answers: %s", job.name, outage)
    for version_id in outdated.unscored_versions():
        publish(get_version(version_id))


@task("count the requests of {detector.spec.name}")
def count_requests(
    detector: ResolvedDetector, fold: int | None, text_ids: Sequence[int], run: Run
) -> None:
    """In a dry run, the session adds up the requests that have no stored answer."""
    load(detector, fold, run).detect(fetch_texts(text_ids))
