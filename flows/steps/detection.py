"""Training and detecting on a corpus, here or on the gpu pool."""

from collections.abc import Sequence

from ...benchmarking.result import BenchmarkResult
from ...corpora.queries.versions import CorpusVersion
from ...detection.failures import isolate_failure
from ...detection.jobs.corpus import CorpusJob
from ...models.base import DetectorSpec
from ...runs.run import Run
from ...tasks.detection import ask_again, detect, register_evaluation
from ...tasks.training import train
from .corpora import resolved_for_corpus
from .gpu_pool import detect_on_gpu_pool
from .training import teach


def detect_with(
    specs: Sequence[DetectorSpec],
    version: CorpusVersion,
    result: BenchmarkResult,
    run: Run,
    measures: bool = False,
) -> list[CorpusJob]:
    """A detector's failure goes into `result`, and the others go on."""
    jobs: list[CorpusJob] = []
    handed_over: list[CorpusJob] = []
    for spec in specs:
        with isolate_failure(result, spec.name):
            detector = resolved_for_corpus(spec, version, run, measures)
            jobs.append(job := register_evaluation(detector, version, result.sample, run, measures))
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
