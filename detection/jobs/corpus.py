"""Detecting on a corpus. Any number of processes can work on it at once, shard by shard."""

from array import array
from collections import defaultdict
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Self
from uuid import UUID

from ...core.chat import RETRIED_FINISH_REASONS, Outage
from ...core.corpus import TextSelection
from ...core.detections import BASELINES
from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion, fetch_texts, get_version
from ...db.connection import advisory_lock
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...workspace.progress import log
from ..loading import load_model
from ..queries import evaluations, predictions, shards
from ..queries.evaluations import Evaluation
from ..queries.shards import PlaceColumn
from ..resolution.resolved import Fold, ResolvedDetector
from .base import Batch, Job

BATCHES_IN_A_SHARD = 4


def places_to_detect(
    version: CorpusVersion, selection: TextSelection, for_measurement: bool
) -> tuple[range, PlaceColumn]:
    """Return the items to detect, as a range of one of the columns that number them.

    An item's *place* is its number in that column. `position` numbers all items in the corpus's
    order, and `sample_place` the scored ones, as `TextSelection` describes.

    A score covers only the held-out split, but a measurement covers the training split too.
    """
    if for_measurement and version.scored_split:
        return range(1, version.texts + 1), "position"
    return selection.places, "sample_place"


def pending_by_fold(
    detector: ResolvedDetector, version_id: int, places: range, place_column: PlaceColumn
) -> dict[Fold, Sequence[int]]:
    """Return the ids of the texts without a prediction, by the fold whose model detects them."""
    text_ids: dict[Fold, array[int]] = defaultdict(partial(array, "q"))
    for fold, text_id in shards.pending_texts(detector.id, version_id, places, place_column):
        text_ids[fold if detector.cross_validated else None].append(text_id)
    return {fold: text_ids[fold] for fold in sorted(text_ids, key=str)}


class CorpusJob(Job):
    """Detects the texts of an evaluation, and stores the predictions in the warehouse."""

    def __init__(
        self,
        detector: ResolvedDetector,
        evaluation: Evaluation,
        run_id: UUID | None,
        for_measurement: bool = False,
    ) -> None:
        super().__init__(detector)
        self.evaluation = evaluation
        self.run_id = run_id
        self.for_measurement = for_measurement
        version = get_version(evaluation.version_id)
        self.places, place_column = places_to_detect(version, evaluation.selection, for_measurement)
        self.place_column: PlaceColumn = place_column
        if detector.cross_validated:  # One shard, since each would load every fold's model.
            self.shard_size = max(len(self.places), 1)
        else:
            self.shard_size = detector.spec.batch_size * BATCHES_IN_A_SHARD

    @classmethod
    def register(
        cls,
        detector: ResolvedDetector,
        version: CorpusVersion,
        selection: TextSelection,
        run_id: UUID | None,
        for_measurement: bool,
    ) -> Self:
        """Record the detector's evaluation on a corpus, and return the job that completes it."""
        name = detector.spec.name
        if version.emotions and set(detector.emotions).isdisjoint(version.emotions):
            emotions = ", ".join(detector.emotions)
            raise UserError(
                f"{name} names none of {version.corpus}'s labels. It names: {emotions}."
            )
        evaluation = evaluations.find_or_create_evaluation(
            version.id, name, detector.id, selection, detector.declarations(), run_id
        )
        if evaluation.status == "rejected":
            predictions.discard_malformed(evaluation.id)
        return cls(detector, evaluation, run_id, for_measurement)

    @cached_property
    def _pending_by_shard(self) -> dict[int, int]:
        """The number of texts without a prediction in each shard, when the job began."""
        if self.evaluation.status == "published" and self.place_column == "sample_place":
            return {}
        version_id = self.evaluation.version_id
        return shards.pending_by_shard(
            self.detector.id, version_id, self.places, self.place_column, self.shard_size
        )

    @cached_property
    def answers_to_retry(self) -> dict[Fold, dict[int, str]]:
        """The status of each text that an endpoint is to be asked about again, by fold and id."""
        spec = self.detector.spec
        statuses: dict[Fold, dict[int, str]] = {}
        if isinstance(spec, LanguageModel) and spec.endpoint:
            for row in predictions.with_status(self.evaluation.id, RETRIED_FINISH_REASONS):
                fold = row.fold if self.detector.cross_validated else None
                statuses.setdefault(fold, {})[row.text_id] = row.status
        return statuses

    def retry_provisional(self, run: Run) -> None:
        """Ask an endpoint again about the texts that were too long for it, or that it failed on.

        Its context may have grown since, or its fault may have passed.
        """
        try:
            for fold, statuses in self.answers_to_retry.items():
                text_ids = list(statuses)
                detections = load_model(self.detector, fold, run).detect(fetch_texts(text_ids))
                if detections.statuses() != list(statuses.values()):
                    predictions.replace_predictions(self.detector.id, text_ids, detections)
        except Outage as outage:
            log.warning("%s keeps its stored answers: %s", self.name, outage)

    def pending_texts(self) -> int:
        """Count the texts that had no prediction when the job began."""
        return sum(self._pending_by_shard.values())

    def pending_folds(self) -> list[Fold]:
        """Return the folds that have texts to detect, or to ask about again."""
        folds = super().pending_folds()
        if folds and self.detector.cross_validated:
            folds = list(self._pending_in(self.places))
        return sorted({*folds, *self.answers_to_retry}, key=str)

    def spare_shards(self) -> int:
        """Return the number of pending shards besides the one that this process takes."""
        # An LLM is not shared out, so that one run keeps its budget and its limit on concurrency.
        if isinstance(self.detector.spec, LanguageModel) or self.name in BASELINES:
            return 0
        return len(self._pending_by_shard) - 1

    def describe(self) -> dict[str, Any]:
        """Add the evaluation to the job's description."""
        own_fields = {"evaluation": self.evaluation.id, "for_measurement": self.for_measurement}
        return super().describe() | own_fields

    def batches(self, wait: bool) -> Generator[Batch | ExitStack]:
        """Yield the batches of every free shard, and then wait for those that others hold."""
        held_by_others = []
        for shard in self._pending_by_shard:
            was_claimed = yield from self._shard_batches(shard, wait=False)
            if not was_claimed:
                held_by_others.append(shard)
        if wait:
            for shard in held_by_others:
                yield from self._shard_batches(shard, wait=True)

    def _shard_batches(self, shard: int, wait: bool) -> Generator[Batch | ExitStack, None, bool]:
        """Yield a shard's batches and then its lock, and return whether the lock was taken."""
        batch_size = self.detector.spec.batch_size
        places = self.places[shard * self.shard_size : (shard + 1) * self.shard_size]
        lock_name = f"detect {self.detector.id} {self.evaluation.version_id} {places.start}"
        with ExitStack() as lock:
            if lock.enter_context(advisory_lock(lock_name, wait)) is None:
                return False
            for fold, text_ids in self._pending_in(places).items():
                for start in range(0, len(text_ids), batch_size):
                    batch_ids = text_ids[start : start + batch_size]
                    save = partial(
                        predictions.store_batch, self.evaluation, batch_ids, run_id=self.run_id
                    )
                    yield Batch(fold, fetch_texts(batch_ids), save)
            yield lock.pop_all()
            return True

    def _pending_in(self, places: range) -> dict[Fold, Sequence[int]]:
        return pending_by_fold(self.detector, self.evaluation.version_id, places, self.place_column)
