"""Training and detecting on a corpus, here or on the gpu pool."""

from collections.abc import Sequence

from ..core.results import Result
from ..db.corpora import Version
from ..jobs.corpus_job import CorpusJob
from ..jobs.failures import sparing_the_rest
from ..jobs.runs import Run
from ..models.base import DetectorSpec
from ..tasks.detection import ask_again, detect, enter
from ..tasks.training import train
from .detect_shards import detect_on_gpu_pool
from .preparing import resolved_for_corpus
from .teaching import teach


def detect_with(
    specs: Sequence[DetectorSpec],
    version: Version,
    result: Result,
    run: Run,
    measures: bool = False,
) -> list[CorpusJob]:
    """A detector's failure goes into `result`, and the others go on."""
    jobs: list[CorpusJob] = []
    handed_over: list[CorpusJob] = []
    for spec in specs:
        with sparing_the_rest(result, spec.name):
            detector = resolved_for_corpus(spec, version, run, measures)
            jobs.append(job := enter(detector, version, result.sample, run, measures))
            if detector.teacher:
                teach(detector, job.untrained_folds(), run)
            if run.hands_over(spec):
                handed_over.append(job)
                continue
            for fold in job.untrained_folds():
                train(job.detector, fold, run)
            if job.provisional:
                ask_again(job, run)
            detect(job, run)
    detect_on_gpu_pool(handed_over, result, run)
    return jobs
