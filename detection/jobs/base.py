"""What all detection jobs share: the loop that loads a model, detects a batch and stores it."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.detections import Detections
from ...models.base import Detector
from ...runs.run import Run
from ..loading import load_model
from ..resolution.resolved import Fold, ResolvedDetector


@dataclass(frozen=True)
class Batch:
    """Texts that one model detects in one call."""

    fold: Fold
    texts: list[str]
    save: Callable[[Detections, float], None]
    """Stores the detections and the seconds that they took, so that a killed job resumes here."""


class Job:
    """One detector and the texts that it has yet to see. A subclass says where they are kept."""

    is_private: ClassVar[bool] = False
    """Whether its texts must stay out of the warehouse."""

    def __init__(self, detector: ResolvedDetector) -> None:
        self.detector = detector
        self.name = detector.spec.name

    def pending_texts(self) -> int:
        """Count the texts that have no prediction yet."""
        raise NotImplementedError

    def pending_folds(self) -> list[Fold]:
        """Return the folds whose models have texts left to detect."""
        return [None] if self.pending_texts() else []

    def untrained_folds(self) -> list[Fold]:
        """Return the folds whose models have to be trained before the job can run."""
        if not self.detector.has_own_model:
            return []
        return [fold for fold in self.pending_folds() if not self.detector.is_trained(fold)]

    def batches(self, wait: bool) -> Generator[Batch]:
        """Yield the pending batches. With `wait`, also those that other processes leave undone."""
        raise NotImplementedError

    def spare_shards(self) -> int:
        """Return how many other processes could work on it at the same time."""
        return 0

    def describe(self) -> dict[str, Any]:
        """Return, as JSON, all that `handover.rebuild_job` needs on another machine."""
        return {
            "spec": self.detector.spec.model_dump(mode="json"),
            "detector": self.detector.id,
            "training_versions": [version.id for version in self.detector.training_versions],
        }

    def work(self, run: Run, advance: Callable[[int], None], wait: bool) -> None:
        """Detect and store each pending batch, and report its number of texts to `advance`."""
        models: dict[Fold, Detector] = {}
        with closing(self.batches(wait)) as batches:
            for batch in batches:
                if batch.fold not in models:
                    models.clear()  # Frees the last fold's memory first.
                    models[batch.fold] = load_model(self.detector, batch.fold, run, self.is_private)
                started = time.perf_counter()
                detections = models[batch.fold].detect(batch.texts)
                seconds = time.perf_counter() - started + detections.earlier_seconds
                if detections.answers:  # Reading stored answers again does not make a model fast.
                    seconds = sum(answer.seconds for answer in detections.answers)
                batch.save(detections, seconds)
                advance(len(batch.texts))
