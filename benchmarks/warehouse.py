"""Storage."""

from collections.abc import Iterator

import numpy as np

from affectbench.db import tables
from affectbench.db.connection import query, transaction
from affectbench.detection.queries.predictions import copy_predictions, prediction_rows
from harness import Row, corpus, loaded, timed


def storing() -> Iterator[Row]:
    comments = corpus("goemotions-ekman")
    found = loaded("lexicon", comments.task).detect(comments.items["text"].to_list())
    ids = list(range(len(found.scores)))

    def ours() -> None:
        with transaction() as connection:
            copy_predictions(connection, prediction_rows(-1, ids, found))

    def theirs() -> None:
        common = {"detector_id": -2, "occurrence": 0, "status": "ok"}
        each = zip(
            ids,
            found.scores.astype(np.float32).tolist(),
            found.predicted.tolist(),
            found.evidence,
            strict=True,
        )
        rows = [
            common | {"text_id": i, "scores": s, "predicted": p, "evidence": e}
            for i, s, p, e in each
        ]
        with transaction() as connection:
            connection.execute(tables.predictions.insert(), rows)

    query("SELECT 1")
    (_, seconds), (_, their_seconds) = timed(ours), timed(theirs)
    stored = "SELECT text_id, scores, predicted, coalesce(evidence, '{}') FROM store.predictions WHERE detector_id = :id ORDER BY 1"
    same = query(stored, id=-1) == query(stored, id=-2)
    query("DELETE FROM store.predictions WHERE detector_id < 0")
    yield Row(
        "Storing predictions, against executemany",
        their_seconds / seconds,
        5,
        f"{len(ids):,} equal rows",
        same,
    )
