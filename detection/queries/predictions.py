"""Reads and writes of predictions."""

import json
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl
import psycopg
from sqlalchemy import Connection, Row, text

from ...core.detections import READABLE_STATUSES, Detections
from ...corpora.queries.contents import VersionContents
from ...db import tables
from ...db.bulk import analyze_if_grown, copy_frame
from ...db.columnar import Columns, read_matching
from ...db.connection import query, transaction
from .evaluations import Evaluation


def prediction_rows(
    detector_id: int, text_ids: Sequence[int], detections: Detections
) -> pl.DataFrame:
    """Return detections as rows of `store.predictions`. An unreadable answer has NULL scores."""
    readable = pl.col("status").is_in(READABLE_STATUSES)
    evidence = [
        json.dumps(words, ensure_ascii=False) if words else None
        for words in detections.evidence or ()
    ]
    keys = [f"\\x{answer.key.hex()}" for answer in detections.answers or ()]
    return pl.DataFrame(
        {
            "text_id": pl.Series(list(text_ids)),
            "scores": pl.Series(np.asarray(detections.scores, np.float32)),
            "predicted": pl.Series(np.asarray(detections.predicted, bool)),
            "status": detections.statuses(),
        }
    ).with_columns(
        detector_id=detector_id,
        occurrence=0,
        scores=pl.when(readable).then("scores"),
        evidence=pl.Series(evidence, dtype=pl.String) if evidence else None,
        answer_key=pl.Series(keys) if keys else None,
    )


def copy_predictions(connection: Connection, rows: pl.DataFrame) -> None:
    """Store rows of predictions. Where one is stored already, the stored one stays."""
    try:
        with connection.begin_nested():
            copy_frame(connection, "store.predictions", rows)
    except psycopg.errors.UniqueViolation:
        # Another run got to some of these texts first. Staging is half as fast, so it comes second.
        staging = "CREATE TEMPORARY TABLE staged (LIKE store.predictions) ON COMMIT DROP"
        connection.execute(text(staging))
        copy_frame(connection, "staged", rows)
        connection.execute(
            text("INSERT INTO store.predictions TABLE staged ON CONFLICT DO NOTHING")
        )


def store_batch(
    evaluation: Evaluation,
    text_ids: Sequence[int],
    detections: Detections,
    seconds: float,
    run_id: UUID | None,
) -> None:
    """Store a batch of an evaluation's predictions, as `store_predictions` does."""
    store_predictions(
        evaluation.detector_id, evaluation.version_id, text_ids, detections, seconds, run_id
    )


def store_predictions(
    detector_id: int,
    version_id: int,
    text_ids: Sequence[int],
    detections: Detections,
    seconds: float,
    run_id: UUID | None,
) -> None:
    """Store a batch of predictions and the time that it took, in one transaction."""
    with transaction() as connection:
        copy_predictions(connection, prediction_rows(detector_id, text_ids, detections))
        connection.execute(
            tables.batches.insert().values(
                detector_id=detector_id,
                version_id=version_id,
                run_id=run_id,
                texts=len(text_ids),
                seconds=seconds,
            )
        )


def detector_emotions(detector_id: int) -> list[str]:
    """Return a detector's emotions, in the order of its scores."""
    return query("SELECT emotions FROM store.detectors WHERE id = :id", id=detector_id)[0].emotions


def read_predictions(
    contents: VersionContents,
    detector_id: int,
    rows: np.ndarray | slice,
    columns: Columns,
    table: str = "store.predictions",
) -> Iterator[pl.DataFrame]:
    """Yield a detector's predictions for some rows of a version, in order and a chunk at a time.

    Args:
        contents: The version.
        detector_id: The detector.
        rows: The version's rows.
        columns: What to read. They are null for an item without a prediction.
        table: `store.predictions`, or a view of it.
    """
    connection = contents.connection
    per_item = connection.scalar(
        text("SELECT per_item FROM store.detectors WHERE id = :id"), {"id": detector_id}
    )
    wanted = pl.DataFrame({"text_id": contents.text_ids(rows)})
    source = f"{table} WHERE detector_id = %(detector)s"
    if per_item:
        wanted = wanted.with_columns(occurrence=contents.occurrences()[rows])
    else:
        source += " AND occurrence = 0"
    return read_matching(connection, columns, source, wanted, detector=detector_id)


def are_predicted(detector_id: int, text_ids: np.ndarray) -> np.ndarray:
    """Mark the texts for which a detector has a prediction."""
    source = "store.predictions WHERE detector_id = %(detector)s AND occurrence = 0"
    columns = {"is_predicted": ("true", pl.Boolean)}
    wanted = pl.DataFrame({"text_id": text_ids})
    with transaction() as connection:
        chunks = read_matching(connection, columns, source, wanted, detector=detector_id)
        return pl.concat(chunk["is_predicted"].is_not_null() for chunk in chunks).to_numpy()


def answered_texts(detector_id: int) -> Sequence[Row[Any]]:
    """Return the text id and the answer key of each of an LLM's predictions."""
    sql = "SELECT text_id, answer_key FROM store.predictions WHERE detector_id = :id ORDER BY 1"
    return query(sql, id=detector_id)


def with_status(evaluation_id: int, statuses: Sequence[str]) -> Sequence[Row[Any]]:
    """Return the fold, text id and status of an evaluation's predictions with these statuses."""
    sql = """
        SELECT DISTINCT fold, text_id, status FROM store.scored_items
        WHERE evaluation_id = :evaluation AND status = ANY (:statuses) ORDER BY text_id
    """
    return query(sql, evaluation=evaluation_id, statuses=list(statuses))


def replace_predictions(detector_id: int, text_ids: Sequence[int], detections: Detections) -> None:
    """Replace stored predictions, and mark the scores that rest on them as out of date."""
    parameters = {"detector": detector_id, "texts": list(text_ids)}
    with transaction() as connection:
        connection.execute(
            text(
                "DELETE FROM store.predictions WHERE detector_id = :detector AND text_id = ANY (:texts)"
            ),
            parameters,
        )
        copy_predictions(connection, prediction_rows(detector_id, text_ids, detections))
        connection.execute(
            text("UPDATE store.evaluations SET scored = false WHERE detector_id = :detector"),
            parameters,
        )


def refresh_statistics() -> None:
    """Update the query planner's statistics on predictions.

    Until autovacuum does so, the planner would assume that a new detector has no rows.
    """
    with transaction() as connection:
        analyze_if_grown(connection, "store.predictions", "detector_id", "text_id", "occurrence")


def discard_malformed(detector_id: int) -> None:
    """Delete a detector's predictions that fail validation, so that their texts are pending again."""
    query(
        """
        DELETE FROM store.predictions AS p USING store.prediction_checks AS c
        WHERE c.detector_id = :detector AND (p.detector_id, p.text_id) = (c.detector_id, c.text_id)
          AND NOT (c.right_width AND c.finite_scores AND c.known_status AND c.empty_if_unreadable)
        """,
        detector=detector_id,
    )
