"""Reads and writes of leaks: the scored texts that a detector was trained on."""

import numpy as np
import polars as pl
from sqlalchemy import Connection, text

from ...corpora.queries.leaks import LeakKind
from ...db.bulk import copy_frame
from ...db.connection import query, transaction
from ...detection.queries.evaluations import Evaluation


def training_version_ids(evaluation: Evaluation) -> tuple[int, ...]:
    """Return the ids of the corpus versions that an evaluation's detector was trained on here.

    Cross-validation on the scored corpus itself does not count.
    """
    sql = """
    SELECT min(versions.id) FROM store.detectors, store.corpus_versions AS versions
    WHERE detectors.id = :detector AND spec -> 'also_trained_on' ? training_hash
    GROUP BY training_hash ORDER BY 1
    """
    others = [version_id for (version_id,) in query(sql, detector=evaluation.detector_id)]
    if evaluation.teacher_version_id:
        return (evaluation.teacher_version_id, *others)
    return tuple(others)


def store_leaks(evaluation: Evaluation, leaks: dict[LeakKind, np.ndarray]) -> np.ndarray:
    """Replace an evaluation's leaks of these kinds, and return the ids of all its leaked texts."""
    with transaction() as connection:
        replace_leaks(connection, evaluation.id, leaks)
    rows = query("SELECT text_id FROM store.leaks WHERE evaluation_id = :id", id=evaluation.id)
    return np.array([text_id for (text_id,) in rows], np.int64)


def replace_leaks(
    connection: Connection, evaluation_id: int, leaks: dict[LeakKind, np.ndarray]
) -> None:
    """Replace an evaluation's leaks of these kinds. A text that is already listed keeps its kind."""
    connection.execute(
        text("DELETE FROM store.leaks WHERE evaluation_id = :id AND kind = ANY (:kinds)"),
        {"id": evaluation_id, "kinds": list(leaks)},
    )
    listed = text("SELECT text_id FROM store.leaks WHERE evaluation_id = :id")
    for kind, text_ids in leaks.items():
        new = np.setdiff1d(text_ids, connection.scalars(listed, {"id": evaluation_id}).all())
        rows = pl.DataFrame({"text_id": new.astype(np.int64)})
        constants = {"evaluation_id": pl.lit(evaluation_id), "kind": pl.lit(kind)}
        copy_frame(connection, "store.leaks", rows.with_columns(**constants))
