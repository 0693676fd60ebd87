"""Training and detecting on a corpus, here or on the gpu pool."""

from collections.abc import Sequence

from ...benchmarking.result import BenchmarkResult
from ...corpora.queries.versions import CorpusVersion
from ...detection.jobs.corpus import CorpusJob
from ...detection.problems import isolate_failure
from ...detection.resolution.resolver import Resolver
from ...models.base import DetectorSpec
from ...runs.run import Run
from ...tasks.detection import ask_again, detect, register_evaluation
from ...tasks.training import train
from .corpora import corpus_lookup
from .gpu_pool import detect_on_gpu_pool
from .training import update_teacher_labels


def detect_with(
    specs: Sequence[DetectorSpec],
    version: CorpusVersion,
    result: BenchmarkResult,
    run: Run,
    measures: bool = False,
) -> list[CorpusJob]:
    """Resolve, train and run each detector on a corpus, and return the jobs that were registered.

    A detector's failure is recorded in `result`, and the others go on. For a measurement, the
    texts of the training split are detected too.
    """
    resolver = Resolver(run, corpus_lookup(run))
    jobs: list[CorpusJob] = []
    handed_over: list[CorpusJob] = []
    for spec in specs:
        with isolate_failure(result, spec.name):
            detector = resolver.for_corpus(spec, version, measures)
            job = register_evaluation(detector, version, result.sample, run, measures)
            jobs.append(job)
            if detector.teacher:
                update_teacher_labels(detector, job.untrained_folds(), run)
            if run.hands_over(detector.spec):
                handed_over.append(job)
                continue
            for fold in job.untrained_folds():
                train(detector, fold, run)
            if job.provisional:
                ask_again(job, run)
            detect(job, run)
    detect_on_gpu_pool(handed_over, result, run)
    return jobs
