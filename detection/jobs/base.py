"""A detection job: one detector, and the texts that it has not seen, a batch at a time."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.detections import Detections
from ...models.base import Detector
from ...runs.run import Run
from ..resolution import ResolvedDetector, load

Fold = int | None
"""The fold that a model has not seen. None for the one model of a detector without folds."""


@dataclass(frozen=True)
class Batch:
    fold: Fold
    texts: list[str]
    keep: Callable[[Detections, float], None]
    """Stores what was found and the seconds that it took, so that a killed job resumes after it."""


class Job:
    is_private: ClassVar[bool] = False
    """Whether its texts must stay out of the warehouse."""

    def __init__(self, detector: ResolvedDetector) -> None:
        self.detector, self.name = detector, detector.spec.name

    def pending_texts(self) -> int:
        raise NotImplementedError

    def pending_folds(self) -> list[Fold]:
        return [None] if self.pending_texts() else []

    def batches(self, wait: bool) -> Generator[Batch]:
        """With `wait`, also those that other processes hold and leave undone."""
        raise NotImplementedError

    def spare_shards(self) -> int:
        """How many other processes could help."""
        return 0

    def order(self) -> dict[str, Any]:
        """All that another machine needs to work on it, as JSON."""
        detector, teachers = self.detector, [each.id for each in self.detector.teachers]
        spec = detector.spec.model_dump(mode="json")
        return {"spec": spec, "detector": detector.id, "teachers": teachers}

    def untrained_folds(self) -> list[Fold]:
        if not self.detector.has_own_model:
            return []
        return [fold for fold in self.pending_folds() if not self.detector.is_trained(fold)]

    def work(self, run: Run, advance: Callable[[int], None], wait: bool) -> None:
        loaded: dict[Fold, Detector] = {}
        with closing(self.batches(wait)) as batches:
            for batch in batches:
                if batch.fold not in loaded:
                    loaded.clear()  # Frees the memory first.
                    loaded[batch.fold] = load(self.detector, batch.fold, run, self.is_private)
                started = time.perf_counter()
                found = loaded[batch.fold].detect(batch.texts)
                seconds = time.perf_counter() - started + found.earlier_seconds
                if found.answers:  # Reading stored answers again does not make a model fast.
                    seconds = sum(answer.seconds for answer in found.answers)
                batch.keep(found, seconds)
                advance(len(batch.texts))
