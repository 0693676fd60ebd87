"""Detecting on the texts of a distillation set, for a student to learn from."""

from collections.abc import Generator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any
from uuid import UUID

from ...corpora.queries.versions import fetch_texts
from ..distillation.training_set import teacher_id_for_fold
from ..queries import predictions, students
from ..resolution.resolved import Fold, ResolvedDetector
from .base import Batch, Job


class TeacherJob(Job):
    """Has a teacher label a distillation set. If cross-validated, each fold's model labels it all."""

    def __init__(
        self,
        teacher: ResolvedDetector,
        distillation_set_id: int,
        folds: Sequence[Fold],
        run_id: UUID | None,
    ) -> None:
        super().__init__(teacher)
        self.distillation_set_id = distillation_set_id
        self.folds: Sequence[Fold] = folds if teacher.cross_validated else [None]
        self.run_id = run_id

    def pending_ids(self, fold: Fold) -> list[int]:
        """Return the ids of the texts that a fold's model has yet to label."""
        teacher_id = teacher_id_for_fold(self.detector.id, fold)
        return students.texts_without_prediction(self.distillation_set_id, teacher_id)

    def pending_texts(self) -> int:
        """Count the texts to label, once for each fold's model."""
        return sum(len(self.pending_ids(fold)) for fold in self.folds)

    def pending_folds(self) -> list[Fold]:
        """Return the folds whose models have texts left to label."""
        return [fold for fold in self.folds if self.pending_ids(fold)]

    def describe(self) -> dict[str, Any]:
        """Add the distillation set, and what the teacher was resolved for, to the description."""
        return super().describe() | {
            "task": asdict(self.detector.requested_task),
            "scored": self.detector.scored_version_id,
            "distillation_set": self.distillation_set_id,
            "folds": list(self.folds),
        }

    def batches(self, wait: bool) -> Generator[Batch]:
        """Yield the pending texts fold by fold, in the order of the draw."""
        version = students.drawn_version(self.distillation_set_id)
        batch_size = self.detector.spec.batch_size
        for fold in self.folds:
            teacher_id = teacher_id_for_fold(self.detector.id, fold)
            store = partial(predictions.store_predictions, teacher_id, version.id)
            text_ids = self.pending_ids(fold)
            for start in range(0, len(text_ids), batch_size):
                batch_ids = text_ids[start : start + batch_size]
                save = partial(store, batch_ids, run_id=self.run_id)
                yield Batch(fold, fetch_texts(batch_ids), save)
