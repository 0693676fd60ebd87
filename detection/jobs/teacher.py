"""A teacher labels the texts of a lesson."""

from collections.abc import Generator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any
from uuid import UUID

from ...corpora.queries.versions import fetch_texts
from ..distillation.training_set import answering_id
from ..queries import predictions, students
from ..resolution import ResolvedDetector
from .base import Batch, Fold, Job


class TeacherJob(Job):
    def __init__(
        self, teacher: ResolvedDetector, lesson_id: int, folds: Sequence[Fold], run_id: UUID | None
    ) -> None:
        super().__init__(teacher)
        self.lesson_id, self.run_id = lesson_id, run_id
        self.folds: Sequence[Fold] = folds if teacher.cross_validated else [None]

    def pending(self, fold: Fold) -> list[int]:
        return students.unanswered_texts(self.lesson_id, answering_id(self.detector.id, fold))

    def pending_texts(self) -> int:
        return sum(len(self.pending(fold)) for fold in self.folds)

    def pending_folds(self) -> list[Fold]:
        return [fold for fold in self.folds if self.pending(fold)]

    def order(self) -> dict[str, Any]:
        asked = {"task": asdict(self.detector.asked), "scored": self.detector.scored_id}
        return super().order() | asked | {"lesson": self.lesson_id, "folds": list(self.folds)}

    def batches(self, wait: bool) -> Generator[Batch]:
        version, size = students.lesson_version(self.lesson_id), self.detector.spec.batch_size
        for fold in self.folds:
            detector_id, text_ids = answering_id(self.detector.id, fold), self.pending(fold)
            for ids in (text_ids[at : at + size] for at in range(0, len(text_ids), size)):
                keep = partial(
                    predictions.store_for, detector_id, version.id, ids, run_id=self.run_id
                )
                yield Batch(fold, fetch_texts(ids), keep)
