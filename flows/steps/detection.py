"""Resolving, training and running detectors on a corpus, here or on the gpu pool."""

from collections.abc import Iterable, Iterator, Sequence

from ...benchmarking.result import BenchmarkResult
from ...core.corpus import TextSelection
from ...corpora.queries.versions import CorpusVersion
from ...detection.jobs.corpus import CorpusJob, pending_by_fold, texts_to_detect
from ...detection.problems import Problems, isolate_failure
from ...detection.resolution.resolved import ResolvedDetector
from ...models.base import DetectorSpec
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...tasks.detection import (
    count_requests,
    detect,
    register_evaluation,
    retry_provisional_answers,
    train,
)
from .corpora import make_resolver
from .gpu_pool import detect_on_gpu_pool
from .training import update_teacher_labels


def resolve_each(
    specs: Sequence[DetectorSpec],
    version: CorpusVersion,
    problems: Problems,
    run: Run,
    for_measurement: bool = False,
) -> Iterator[ResolvedDetector]:
    """Yield each detector, resolved for a corpus. One that fails is added to `problems` instead.

    Each is resolved only when its turn comes. Its precision depends on which workers are online,
    and that may change while the detectors before it are trained.
    """
    resolver = make_resolver(run)
    for spec in specs:
        detector = None
        with isolate_failure(problems, spec.name):
            detector = resolver.for_corpus(spec, version, for_measurement)
        if detector:
            yield detector


def train_and_detect(
    detectors: Iterable[ResolvedDetector],
    version: CorpusVersion,
    result: BenchmarkResult,
    run: Run,
    for_measurement: bool = False,
) -> list[CorpusJob]:
    """Register each detector's evaluation, train it and run it. Return the registered jobs.

    A detector's failure is recorded in `result`, and the others go on. For a measurement, the
    texts of the training split are detected too.
    """
    jobs: list[CorpusJob] = []
    handed_over: list[CorpusJob] = []
    for detector in detectors:
        with isolate_failure(result, detector.spec.name):
            job = register_evaluation(detector, version, result.sample, run, for_measurement)
            jobs.append(job)
            if detector.teacher:
                update_teacher_labels(detector, job.untrained_folds(), run)
            if run.delegates_to_gpu_pool(detector.spec):
                handed_over.append(job)
                continue
            for fold in job.untrained_folds():
                train(detector, fold, run)
            if job.answers_to_retry:
                retry_provisional_answers(job, run)
            detect(job, run)
    detect_on_gpu_pool(handed_over, result, run)
    return jobs


def count_llm_requests(
    specs: list[DetectorSpec],
    version: CorpusVersion,
    selection: TextSelection,
    run: Run,
    for_measurement: bool = False,
) -> None:
    """Add up, for a dry run, the requests that the LLMs among these detectors would send."""
    resolver = make_resolver(run)
    for spec in specs:
        if not isinstance(spec, LanguageModel):
            continue
        detector = resolver.for_corpus(spec.for_a_dry_run(), version, for_measurement)
        texts = texts_to_detect(detector, version, selection, for_measurement)
        for fold, text_ids in pending_by_fold(detector, texts).items():
            if not detector.is_trained(fold):
                train(detector, fold, run)  # It only picks the examples for the prompt.
            count_requests(detector, fold, text_ids.tolist(), run)
