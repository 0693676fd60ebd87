"""Storing and reading a corpus's batches, their sampled texts and their drift tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row, text

from ..corpora.queries.versions import CorpusVersion
from ..db import tables
from ..db.bulk import copy_frame
from ..db.columnar import read_matching
from ..db.connection import query, transaction
from ..detection.queries.evaluations import Evaluation
from ..detection.queries.predictions import detector_emotions
from .features import Feature
from .statistics import EARLIER_BATCHES, Comparison, Summary


@dataclass(frozen=True)
class Batch:
    """A row of `store.drift_batches`."""

    id: int
    version_id: int
    version: int
    alert: str | None
    """None, "due" until its event has been emitted, and then "raised"."""
    sheets: list[str]


def batches_of(corpus_id: int) -> list[Batch]:
    """Return a corpus's batches, oldest first."""
    sql = """
    SELECT batch.id, version_id, version, alert, sheets FROM store.drift_batches AS batch
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE corpus_id = :corpus ORDER BY batch.id
    """
    return [Batch(*row) for row in query(sql, corpus=corpus_id)]


def sampled_texts(batch: Batch) -> pl.DataFrame:
    """Return `text_id` and `cluster` for a batch's sample."""
    sql = "SELECT text_id, cluster FROM store.drift_texts WHERE batch_id = :id"
    schema = {"text_id": pl.Int64, "cluster": pl.Int32}
    return pl.DataFrame(list(map(tuple, query(sql, id=batch.id))), schema, orient="row")


def read_scores(detector_id: int, text_ids: pl.Series) -> pl.DataFrame:
    """Return the texts' scores, with a column for each emotion. A missing one is NaN."""
    emotions = detector_emotions(detector_id)
    columns = {
        f"score {emotion}": (f"coalesce(scores[{number}], 'NaN')", pl.Float32)
        for number, emotion in enumerate(emotions, 1)
    }
    source = "store.predictions WHERE detector_id = %(detector)s AND occurrence = 0"
    with transaction() as connection:
        wanted = text_ids.to_frame("text_id")
        scores = pl.concat(read_matching(connection, columns, source, wanted, detector=detector_id))
    return scores.select(
        pl.col(f"score {name}").fill_null(float("nan")).alias(name) for name in emotions
    )


def was_tested(batch: Batch, detector: str) -> bool:
    """Return whether a batch has been tested with a detector of this name."""
    sql = """
    SELECT FROM store.drift_tests JOIN store.evaluations ON id = evaluation_id
    WHERE batch_id = :id AND detector = :detector LIMIT 1
    """
    return bool(query(sql, id=batch.id, detector=detector))


def moved_features(batch: Batch) -> Sequence[Row[Any]]:
    """Return the tests in which a batch moved, those that raise an alert first."""
    sql = """
    SELECT detector, feature, emotion, drift_tests.texts, mean, earlier_mean, direction, is_new
    FROM store.drift_tests JOIN store.evaluations ON id = evaluation_id
    WHERE batch_id = :id AND direction <> 0 ORDER BY NOT is_new, feature <> 'score', p_value, emotion
    """
    return query(sql, id=batch.id)


def store_check(
    version: CorpusVersion,
    batch: Batch | pl.DataFrame,
    evaluation: Evaluation,
    tests: Mapping[Feature, tuple[Summary, Comparison]],
    run_id: UUID | None,
) -> None:
    """Store a batch's tests, in one transaction with the batch if it is given as its sample.

    So a run that is killed leaves no batch untested, and no alert that is not known to be due.
    """
    batches = tables.drift_batches
    with transaction() as connection:
        if isinstance(batch, Batch):
            batch_id = batch.id
        else:
            insert = batches.insert().values(version_id=version.id).returning(batches.c.id)
            batch_id = connection.execute(insert).scalar_one()
            copy_frame(connection, "store.drift_texts", batch.with_columns(batch_id=batch_id))
            parameters = {"corpus": version.corpus_id, "kept": EARLIER_BATCHES + 1}
            connection.execute(text(_FORGET_OLD_SAMPLES), parameters)
        for feature, (summary, test) in tests.items():
            insert = tables.drift_tests.insert().values(
                batch_id=batch_id,
                evaluation_id=evaluation.id,
                feature=feature.kind,
                emotion=feature.emotion,
                texts=summary.texts,
                mean=feature.shown(test.mean),
                earlier_mean=feature.shown(test.earlier_mean),
                p_value=test.p_value,
                direction=test.direction,
                is_new=test.is_new,
                run_id=run_id,
            )
            connection.execute(insert)
        if any(test.is_new for _, test in tests.values()):
            is_silent = (batches.c.id == batch_id) & batches.c.alert.is_(None)
            connection.execute(batches.update().where(is_silent).values(alert="due"))


_FORGET_OLD_SAMPLES = """
DELETE FROM store.drift_texts WHERE batch_id IN (
    SELECT batch.id FROM store.drift_batches AS batch
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE corpus_id = :corpus ORDER BY batch.id DESC OFFSET :kept
)
"""


def update_batch(batch: Batch, **columns: Any) -> None:
    """Change a batch's `alert` or `sheets`."""
    batches = tables.drift_batches
    with transaction() as connection:
        connection.execute(batches.update().where(batches.c.id == batch.id).values(columns))
