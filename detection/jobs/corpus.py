"""Detecting on a corpus. Any number of processes can work on it at once, shard by shard."""

from array import array
from collections import defaultdict
from collections.abc import Generator, Sequence
from functools import cached_property, partial
from typing import Any
from uuid import UUID

from ...core.chat import PROVISIONAL
from ...core.corpus import Sample
from ...core.detections import BASELINES
from ...corpora.queries.versions import CorpusVersion, fetch_texts, get_version
from ...db.connection import exclusive
from ...models.llm.model import LanguageModel
from ..queries import predictions, shards
from ..queries.evaluations import Evaluation
from ..resolution import ResolvedDetector
from .base import Batch, Fold, Job

BATCHES_IN_A_SHARD = 4


def pending_by_fold(
    detector: ResolvedDetector, version_id: int, places: range, order: shards.Order
) -> dict[Fold, Sequence[int]]:
    """The ids of the texts to do, for each model: the one, or each fold's."""
    work: dict[Fold, array[int]] = defaultdict(lambda: array("q"))
    for fold, text_id in shards.pending_texts(detector.id, version_id, places, order):
        work[fold if detector.cross_validated else None].append(text_id)
    return dict(sorted(work.items(), key=lambda each: each[0] or 0))


def places_of(version: CorpusVersion, sample: Sample, measures: bool) -> tuple[range, shards.Order]:
    """A measurement is also of the training split, which no score is."""
    if measures and version.scored_split:
        return range(1, version.texts + 1), "position"
    return sample.places, "sample_place"


class CorpusJob(Job):
    def __init__(
        self,
        detector: ResolvedDetector,
        evaluation: Evaluation,
        run_id: UUID | None,
        measures: bool = False,
    ) -> None:
        super().__init__(detector)
        self.evaluation, self.run_id, self.measures = evaluation, run_id, measures
        version = get_version(evaluation.version_id)
        self.places, counted_by = places_of(version, evaluation.sample, measures)
        self.counted_by: shards.Order = counted_by
        # Under cross-validation each shard would have to load every fold's model.
        whole, usual = max(len(self.places), 1), detector.spec.batch_size * BATCHES_IN_A_SHARD
        self.shard_size = whole if detector.cross_validated else usual

    @cached_property
    def _shards(self) -> dict[int, int]:
        """The number of texts to do in each."""
        if self.evaluation.status == "published" and self.counted_by == "sample_place":
            return {}
        version_id = self.evaluation.version_id
        return shards.pending_by_shard(
            self.detector.id, version_id, self.places, self.counted_by, self.shard_size
        )

    @cached_property
    def provisional(self) -> dict[Fold, dict[int, str]]:
        """The texts that an endpoint is to be asked about again, with their statuses."""
        spec, found = self.detector.spec, {}
        if isinstance(spec, LanguageModel) and spec.endpoint:
            for row in predictions.with_status(self.evaluation.id, PROVISIONAL):
                fold = row.fold if self.detector.cross_validated else None
                found.setdefault(fold, {})[row.text_id] = row.status
        return found

    def pending_texts(self) -> int:
        return sum(self._shards.values())

    def pending_folds(self) -> list[Fold]:
        folds = super().pending_folds()
        if folds and self.detector.cross_validated:
            folds = pending_by_fold(
                self.detector, self.evaluation.version_id, self.places, self.counted_by
            )
        return sorted({*folds, *self.provisional}, key=str)

    def spare_shards(self) -> int:
        # An LLM is not shared out, so that one run keeps its budget and its limit on concurrency.
        stays = isinstance(self.detector.spec, LanguageModel) or self.name in BASELINES
        return 0 if stays else len(self._shards) - 1

    def order(self) -> dict[str, Any]:
        return super().order() | {"evaluation": self.evaluation.id, "measures": self.measures}

    def batches(self, wait: bool) -> Generator[Batch]:
        held_by_others = []
        for shard in self._shards:
            if not (yield from self._batches_of(shard, wait=False)):
                held_by_others.append(shard)
        for shard in held_by_others if wait else ():
            yield from self._batches_of(shard, wait=True)

    def _batches_of(self, shard: int, wait: bool) -> Generator[Batch, None, bool]:
        """Returns whether the shard could be claimed."""
        version_id, size = self.evaluation.version_id, self.detector.spec.batch_size
        places = self.places[shard * self.shard_size :][: self.shard_size]
        with exclusive(f"detect {self.detector.id} {version_id} {places.start}", wait) as claim:
            pending = (
                pending_by_fold(self.detector, version_id, places, self.counted_by) if claim else {}
            )
            for fold, text_ids in pending.items():
                for ids in (text_ids[at : at + size] for at in range(0, len(text_ids), size)):
                    keep = partial(
                        predictions.store_batch, self.evaluation, ids, run_id=self.run_id
                    )
                    yield Batch(fold, fetch_texts(ids), keep)
            return claim is not None
