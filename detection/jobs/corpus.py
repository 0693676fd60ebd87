"""Detecting on a corpus. Any number of processes can work on it at once, shard by shard."""

from collections.abc import Generator
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any, Self
from uuid import UUID

import numpy as np
import polars as pl

from ...core.chat import RETRIED_FINISH_REASONS, Outage
from ...core.corpus import TextSelection
from ...core.detections import BASELINES
from ...core.equal_rows import is_first_of_group
from ...core.errors import UserError
from ...core.ranks import first_occurrences
from ...corpora.queries.contents import open_version
from ...corpora.queries.versions import CorpusVersion, fetch_texts, get_version
from ...db.connection import advisory_lock
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...workspace.progress import log
from ..loading import load_model
from ..queries import evaluations, predictions
from ..queries.evaluations import Evaluation
from ..resolution.resolved import Fold, ResolvedDetector
from .base import Batch, Job

BATCHES_IN_A_SHARD = 4


def texts_to_detect(
    detector: ResolvedDetector,
    version: CorpusVersion,
    selection: TextSelection,
    for_measurement: bool,
) -> pl.DataFrame:
    """Return the text_id of each distinct text to detect, and the fold whose model detects it.

    A score covers only the held-out split, but a measurement covers the training split too.
    """
    with open_version(version) as contents:
        if for_measurement and version.scored_split:
            rows = np.arange(version.texts)
        else:
            rows = contents.selected_rows(selection)
        if isinstance(detector.spec, LanguageModel):
            # If the budget runs out, the answers so far are then a sample that can be scored.
            rows = contents.shuffled(rows)
        folds = contents.folds()[rows] if detector.cross_validated else None
        text_ids = contents.text_ids(rows)
    texts = pl.DataFrame({"text_id": text_ids}).with_columns(fold=pl.lit(folds, pl.Int8))
    return texts.filter(is_first_of_group(first_occurrences(text_ids)))


def pending_by_fold(detector: ResolvedDetector, texts: pl.DataFrame) -> dict[Fold, np.ndarray]:
    """Return the ids of those `texts_to_detect` that have no prediction, by fold."""
    pending = texts.filter(~predictions.are_predicted(detector.id, texts["text_id"].to_numpy()))
    by_fold = pending.sort("fold", "text_id").partition_by("fold", as_dict=True)
    return {fold: of_fold["text_id"].to_numpy() for (fold,), of_fold in by_fold.items()}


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
            predictions.discard_malformed(detector.id)
        return cls(detector, evaluation, run_id, for_measurement)

    @cached_property
    def _pending_by_shard(self) -> dict[int, pl.DataFrame]:
        """The texts without a prediction when the job began, by the number of their shard.

        A shard is a run of consecutive `texts_to_detect`, so that all processes agree on it.
        """
        evaluation = self.evaluation
        version = get_version(evaluation.version_id)
        if evaluation.status == "published" and not (self.for_measurement and version.scored_split):
            return {}
        texts = texts_to_detect(self.detector, version, evaluation.selection, self.for_measurement)
        is_pending = ~predictions.are_predicted(self.detector.id, texts["text_id"].to_numpy())
        if self.detector.cross_validated:  # One shard, since each would load every fold's model.
            size = max(len(texts), 1)
        else:
            size = self.detector.spec.batch_size * BATCHES_IN_A_SHARD
        return {
            start // size: texts[start : start + size].filter(is_pending[start : start + size])
            for start in range(0, len(texts), size)
            if is_pending[start : start + size].any()
        }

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
        """Count the texts that had no prediction when the job began, or none once it is done."""
        return sum(map(len, self._pending_by_shard.values()))

    def pending_folds(self) -> list[Fold]:
        """Return the folds that have texts to detect, or to ask about again."""
        shards = self._pending_by_shard.values()
        folds = {fold for texts in shards for fold in texts["fold"].unique()}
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
            self._pending_by_shard.clear()  # A run keeps the jobs of all its detectors.

    def _shard_batches(self, shard: int, wait: bool) -> Generator[Batch | ExitStack, None, bool]:
        """Yield a shard's batches and then its lock, and return whether the lock was taken."""
        batch_size = self.detector.spec.batch_size
        lock_name = f"detect {self.detector.id} {self.evaluation.version_id} {shard}"
        with ExitStack() as lock:
            if lock.enter_context(advisory_lock(lock_name, wait)) is None:
                return False
            pending = pending_by_fold(self.detector, self._pending_by_shard[shard])
            for fold, text_ids in pending.items():
                for start in range(0, len(text_ids), batch_size):
                    batch_ids = text_ids[start : start + batch_size].tolist()
                    save = partial(
                        predictions.store_batch, self.evaluation, batch_ids, run_id=self.run_id
                    )
                    yield Batch(fold, fetch_texts(batch_ids), save)
            yield lock.pop_all()
            return True
