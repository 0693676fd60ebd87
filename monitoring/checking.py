"""Checking a corpus's latest batch for drift, with one detector's stored predictions."""

from uuid import UUID

import polars as pl

from ..corpora.queries.versions import CorpusVersion, fetch_texts
from ..detection.queries.evaluations import Evaluation
from . import queries
from .batches import sample_batch
from .comparison import BatchSummary, compare_batches, summarise_features
from .features import Feature, text_features
from .queries import Batch
from .statistics import EARLIER_BATCHES, Summary


def check_for_drift(version: CorpusVersion, evaluation: Evaluation, run_id: UUID | None) -> int:
    """Store the new texts as a batch if they are enough, and test the latest batch.

    A corpus's first batch has nothing to be compared with. A batch is tested once with each
    detector's name, so that training a detector again does not test it again.

    Returns:
        The number of features that were tested.
    """
    earlier = queries.batches_of(version.corpus_id)
    is_checked = earlier and earlier[-1].version_id == version.id
    since = earlier[-1].version_id if earlier else None
    batch: Batch | pl.DataFrame | None = None if is_checked else sample_batch(version, since)
    if batch is None:
        if len(earlier) < 2 or queries.was_tested(earlier[-1], evaluation.detector):
            return 0
        batch = earlier.pop()

    tests = {}
    if earlier:
        earlier = earlier[-EARLIER_BATCHES:]
        new_sample = queries.sampled_texts(batch) if isinstance(batch, Batch) else batch
        samples = [*map(queries.sampled_texts, earlier), new_sample]
        *summaries, new = _summarise(samples, version.language, evaluation.detector_id)
        history = list(map(BatchSummary, summaries, map(_directions, earlier)))
        tests = {key: (new[key], test) for key, test in compare_batches(new, history).items()}
    queries.store_check(version, batch, evaluation, tests, run_id)
    return len(tests)


def _summarise(
    samples: list[pl.DataFrame], language: str, detector_id: int
) -> list[dict[Feature, Summary]]:
    """Summarise each sample. The earlier ones are read again, as the detector may be another."""
    text_ids = pl.concat(samples)["text_id"]
    scores = queries.read_scores(detector_id, text_ids)
    values = {Feature("score", column.name): column.to_numpy() for column in scores}
    values |= text_features(pl.Series(fetch_texts(text_ids.to_list()), dtype=pl.String), language)
    summaries, start = [], 0
    for sample in samples:
        rows = slice(start, start + len(sample))
        of_sample = {feature: column[rows] for feature, column in values.items()}
        summaries.append(summarise_features(of_sample, sample["cluster"].to_numpy()))
        start = rows.stop
    return summaries


def _directions(batch: Batch) -> dict[Feature, int]:
    return {
        Feature(row.feature, row.emotion): row.direction for row in queries.moved_features(batch)
    }
