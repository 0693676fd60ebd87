"""Training a detector's models. A student's teacher labels the distillation set first."""

from collections.abc import Sequence

from ...core.errors import UserError
from ...detection.jobs.teacher import TeacherJob
from ...detection.resolution.resolved import Fold, ResolvedDetector
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...tasks.detection import count_requests, detect, train
from .gpu_pool import finish_on_gpu_pool


def train_models(
    detector: ResolvedDetector, folds: Sequence[Fold], run: Run, is_private: bool = False
) -> None:
    """Train the models of those folds that are not trained yet."""
    untrained = [fold for fold in folds if not detector.is_trained(fold)]
    update_teacher_labels(detector, untrained, run)
    for fold in untrained:
        train(detector, fold, run, is_private)


def update_teacher_labels(student: ResolvedDetector, folds: Sequence[Fold], run: Run) -> None:
    """Have a student's trainable teacher label the distillation set for these folds.

    Such a teacher is trained again whenever the labels change. Only `distill` may spend on an
    LLM, so one that would have to be asked again is refused. Other detectors need nothing here.
    """
    teacher = student.teacher
    if not (folds and teacher and student.distillation):
        return
    distillation_set_id = student.distillation.distillation_set_id
    if not isinstance(teacher.spec, LanguageModel):
        label_distillation_set(teacher, distillation_set_id, folds, run)
    elif TeacherJob(teacher, distillation_set_id, folds, run.id).pending_texts():
        raise UserError(
            f"{student.spec.name}'s teacher takes its examples from labels that are not the same "
            "now, and would have to be asked again.\nRun its `distill` again."
        )


def label_distillation_set(
    teacher: ResolvedDetector, distillation_set_id: int, folds: Sequence[Fold], run: Run
) -> None:
    """Train a teacher if needed, and have it label the texts. A dry run counts an LLM's requests."""
    job = TeacherJob(teacher, distillation_set_id, folds, run.id)
    if run.delegates_to_gpu_pool(teacher.spec):
        finish_on_gpu_pool(job, run)
        return
    if run.is_dry_run and not isinstance(teacher.spec, LanguageModel):
        return
    for fold in job.untrained_folds():
        train(teacher, fold, run)
    if run.is_dry_run:
        for fold in job.pending_folds():
            count_requests(teacher, fold, job.pending_ids(fold), run)
    else:
        detect(job, run)
