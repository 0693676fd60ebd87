"""What all detection jobs share: the loop that loads a model, detects a batch and stores it."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, ClassVar

from ...core.detections import Detections
from ...core.read_ahead import read_ahead
from ...models.base import Detector
from ...runs.run import Run
from ..loading import load_model
from ..resolution.resolved import Fold, ResolvedDetector

# Two, so that neither a shard's lock nor the query for its texts makes the model wait.
_STEPS_IN_FLIGHT = 2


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

    def batches(self, wait: bool) -> Generator[Batch | ExitStack]:
        """Yield the pending batches. With `wait`, also those that other processes leave undone.

        It runs ahead of detection, in a thread of its own. So it does not release a lock that
        guards some batches, but yields it after them, as an `ExitStack`. `work` closes that once
        they are saved.
        """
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
        """Detect and store each pending batch, and report its number of texts to `advance`.

        While this thread detects a batch, one thread reads the next and another saves the last.
        Whatever ends the work, the finished batches are saved before any lock is released.
        """
        models: dict[Fold, Detector] = {}
        with (
            ExitStack() as locks,
            read_ahead(_collecting_locks(self.batches(wait), locks), _STEPS_IN_FLIGHT) as steps,
            _background_writer() as write,
        ):
            for step in steps:
                if isinstance(step, ExitStack):
                    write(step.close)
                    continue
                if step.fold not in models:
                    models.clear()  # Frees the last fold's memory first.
                    models[step.fold] = load_model(self.detector, step.fold, run, self.is_private)
                write(step.save, *_timed_detections(models[step.fold], step.texts))
                advance(len(step.texts))


def _timed_detections(model: Detector, texts: list[str]) -> tuple[Detections, float]:
    """Return a model's detections, and the seconds that it took for them."""
    started = time.perf_counter()
    detections = model.detect(texts)
    if detections.answers:  # Reading stored answers again does not make a model fast.
        return detections, sum(answer.seconds for answer in detections.answers)
    return detections, time.perf_counter() - started + detections.earlier_seconds


def _collecting_locks(
    steps: Generator[Batch | ExitStack], locks: ExitStack
) -> Generator[Batch | ExitStack]:
    """Pass the steps on, and add each lock to `locks`, in case the work ends before it is reached."""
    with closing(steps):
        for step in steps:
            if isinstance(step, ExitStack):
                locks.callback(step.close)
            yield step


@contextmanager
def _background_writer() -> Iterator[Callable[..., None]]:
    """Yield a function that queues a call for a thread, which makes the calls in order.

    A call's error is raised by a later `write`, or else when the block ends. The block always waits
    for the queued calls.
    """
    queued = deque[Future[Any]]()
    with ThreadPoolExecutor(1) as executor:

        def write(function: Callable[..., Any], *arguments: Any) -> None:
            queued.append(executor.submit(copy_context().run, function, *arguments))
            while queued and (queued[0].done() or len(queued) > _STEPS_IN_FLIGHT):
                queued.popleft().result()

        yield write
        for call in queued:
            call.result()
