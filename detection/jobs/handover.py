"""Sharing a job with the workers of a pool, and rebuilding it on a worker."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from ...core.corpus import DetectionTask
from ...corpora.queries.versions import get_version, sample_of_texts
from ...runs import pools
from ...workspace.settings import Settings
from ..queries.evaluations import get_evaluation
from ..queries.students import drawn_version
from ..resolution.resolver import Resolver
from ..resolution.target import Target
from ..texts_file import TextsFile
from .base import Job
from .corpus import CorpusJob
from .file import FileJob
from .teacher import TeacherJob


def shared_with_workers(job: Job) -> AbstractContextManager[None]:
    """Invite the other online workers to take the job's spare shards while the block runs."""
    spare_shards = job.spare_shards()
    if not spare_shards:
        return nullcontext()
    own_pool = Settings().pool
    pool = "gpu" if job.detector.spec.uses_gpu and own_pool == "gpu" else "cpu"
    other_workers = pools.count_online_workers(pool) - (1 if own_pool == pool else 0)
    helpers = min(other_workers, spare_shards)
    return pools.offer_runs("detect-shards", pool, {"orders": [job.describe()]}, helpers)


def rebuild_job(description: dict[str, Any], resolver: Resolver) -> Job:
    """Return the job that another run has described with `Job.describe`."""
    if "evaluation" in description:
        return _corpus_job(description, resolver)
    if "distillation_set" in description:
        return _teacher_job(description, resolver)
    return _file_job(description, resolver)


def _corpus_job(description: dict[str, Any], resolver: Resolver) -> CorpusJob:
    evaluation = get_evaluation(description["evaluation"])
    for_measurement = description["for_measurement"]
    target = Target.of_corpus(get_version(evaluation.version_id), for_measurement)
    detector = resolver.for_handed_over_job(description, target)
    return CorpusJob(detector, evaluation, resolver.run.id, for_measurement)


def _teacher_job(description: dict[str, Any], resolver: Resolver) -> TeacherJob:
    distillation_set_id = description["distillation_set"]
    target = Target(
        task=TypeAdapter(DetectionTask).validate_python(description["task"]),
        scored=get_version(description["scored"]) if description["scored"] else None,
        draw_sample=partial(sample_of_texts, drawn_version(distillation_set_id)),
    )
    teacher = resolver.for_handed_over_job(description, target)
    return TeacherJob(teacher, distillation_set_id, description["folds"], resolver.run.id)


def _file_job(description: dict[str, Any], resolver: Resolver) -> FileJob:
    task = TypeAdapter(DetectionTask).validate_python(description["task"])
    file = TypeAdapter(TextsFile).validate_python(description["file"])
    detector = resolver.for_handed_over_job(description, Target(task, draw_sample=file.sample))
    return FileJob(detector, file)
