"""The speed of writing to the warehouse."""

from collections.abc import Iterator

import numpy as np

from affectbench.db import tables
from affectbench.db.connection import query, transaction
from affectbench.detection.queries.predictions import copy_predictions, prediction_rows
from harness import Row, corpus, load_detector, timed


def storing() -> Iterator[Row]:
    """Time storing predictions by COPY against SQLAlchemy's executemany."""
    comments = corpus("goemotions-ekman")
    detections = load_detector("lexicon", comments.task).detect(comments.items["text"].to_list())
    text_ids = list(range(len(detections.scores)))

    def ours() -> None:
        with transaction() as connection:
            copy_predictions(connection, prediction_rows(-1, text_ids, detections))

    def theirs() -> None:
        common = {"detector_id": -2, "occurrence": 0, "status": "ok"}
        values = zip(
            text_ids,
            detections.scores.astype(np.float32).tolist(),
            detections.predicted.tolist(),
            detections.evidence,
            strict=True,
        )
        rows = [
            common
            | {"text_id": text_id, "scores": scores, "predicted": predicted, "evidence": evidence}
            for text_id, scores, predicted, evidence in values
        ]
        with transaction() as connection:
            connection.execute(tables.predictions.insert(), rows)

    query("SELECT 1")  # This starts Postgres, which neither side should wait for.
    _, seconds = timed(ours)
    _, their_seconds = timed(theirs)
    stored = "SELECT text_id, scores, predicted, coalesce(evidence, '{}') FROM store.predictions WHERE detector_id = :id ORDER BY 1"
    same = query(stored, id=-1) == query(stored, id=-2)
    query("DELETE FROM store.predictions WHERE detector_id < 0")
    yield Row(
        "Storing predictions, against executemany",
        their_seconds / seconds,
        5,
        f"{len(text_ids):,} equal rows",
        same,
    )
