"""Training a detector's models, after any teacher has had its say."""

from collections.abc import Sequence

from ...core.errors import UserError
from ...detection.jobs.base import Fold
from ...detection.jobs.teacher import TeacherJob
from ...detection.problems import Problems
from ...detection.resolution import ResolvedDetector
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...tasks.detection import count_requests, detect
from ...tasks.training import train
from .gpu_pool import detect_on_gpu_pool


def label_lesson(
    teacher: ResolvedDetector, lesson_id: int, folds: Sequence[Fold], run: Run
) -> None:
    job = TeacherJob(teacher, lesson_id, folds, run.id)
    if run.hands_over(teacher.spec):
        detect_on_gpu_pool([job], problems := Problems(), run)
        problems.raise_any()
    elif not run.is_dry or isinstance(teacher.spec, LanguageModel):
        for fold in job.untrained_folds():
            train(teacher, fold, run)
        if not run.is_dry:
            return detect(job, run)
        for fold in job.pending_folds():
            count_requests(teacher, fold, job.pending(fold), run)


def teach(detector: ResolvedDetector, folds: Sequence[Fold], run: Run) -> None:
    """A teacher that learns from labels does so anew when they change, and for each fold. But only
    `distill` may spend on an LLM.
    """
    course, teacher = detector.course, detector.teacher
    if not (folds and course and teacher):
        return
    if not isinstance(teacher.spec, LanguageModel):
        label_lesson(teacher, course.lesson_id, folds, run)
    elif TeacherJob(teacher, course.lesson_id, folds, run.id).pending_texts():
        raise UserError(
            f"{detector.spec.name}'s teacher takes its examples from labels that are not the same "
            "now, and would have to be asked again.\nRun its `distill` again."
        )


def teach_and_train(
    detector: ResolvedDetector, folds: Sequence[Fold], run: Run, is_private: bool = False
) -> None:
    teach(detector, folds := [fold for fold in folds if not detector.is_trained(fold)], run)
    for fold in folds:
        train(detector, fold, run, is_private)
