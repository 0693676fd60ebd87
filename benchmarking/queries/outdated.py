"""Finding what a migration or a deletion has made outdated, and storing recomputed groups."""

import numpy as np
import polars as pl
from sqlalchemy import text

from ...core.corpus import GroupsAndFolds
from ...core.words import word_counts
from ...db.bulk import copy_frame
from ...db.connection import query, transaction
from ...db.schema import read_stamp
from .leaks import replace_leaks


def _ids(sql: str) -> list[int]:
    return [row_id for (row_id,) in query(f"{sql} ORDER BY 1")]


def ungrouped_versions() -> list[int]:
    """Return the ids of the corpus versions whose groups of texts must be recomputed."""
    return _ids("SELECT id FROM store.corpus_versions WHERE groups IS NULL")


def unscored_versions() -> list[int]:
    """Return the ids of the corpus versions with a published evaluation that lacks its scores."""
    return _ids(
        "SELECT DISTINCT version_id FROM store.evaluations WHERE status = 'published' AND NOT scored"
    )


def changed_evaluations() -> list[int]:
    """Return the ids of the evaluations that were tested against a predecessor."""
    return _ids("SELECT evaluation_id FROM store.changes")


def compared_pairs() -> list[tuple[int, int]]:
    """Return the ids of the pairs of evaluations that were compared item by item."""
    sql = "SELECT DISTINCT evaluation_a, evaluation_b FROM store.item_differences"
    return [(a, b) for a, b in query(sql)]


def store_regrouped(
    version_id: int,
    texts: pl.Series,
    arrangement: GroupsAndFolds,
    has_new_folds: bool,
    leaked_by_folds: np.ndarray,
) -> None:
    """Store a version's recomputed groups, folds and word counts, in one transaction.

    Args:
        version_id: The corpus version.
        texts: Its texts, in order.
        arrangement: Their groups and folds.
        has_new_folds: Whether the folds differ from the stored ones.
        leaked_by_folds: The ids of the texts that had a near-duplicate in another old fold. They
            become leaks of the version's cross-validated evaluations.
    """
    version = {"version": version_id}
    folds_hash = arrangement.folds_hash if has_new_folds else None
    with transaction() as connection:
        connection.execute(
            text("""
            CREATE TEMPORARY TABLE regrouped (
                position int, words int, duplicate_group int, text_group int, fold smallint
            ) ON COMMIT DROP
            """)
        )
        rows = arrangement.frame().with_columns(words=word_counts(texts))
        copy_frame(connection, "regrouped", rows.with_row_index("position", offset=1))
        connection.execute(text("ANALYZE regrouped"))
        connection.execute(
            text("""
            UPDATE store.items
            SET (words, duplicate_group, text_group, fold)
                = (new.words, new.duplicate_group, new.text_group, new.fold)
            FROM regrouped AS new
            WHERE version_id = :version AND items.position = new.position
              AND (items.words, items.duplicate_group, items.text_group, items.fold)
                  <> (new.words, new.duplicate_group, new.text_group, new.fold)
            """),
            version,
        )
        connection.execute(
            text("""
            UPDATE store.corpus_versions
            SET groups = :groups, folds_hash = coalesce(:folds, folds_hash) WHERE id = :version
            """),
            version | {"groups": arrangement.count, "folds": folds_hash},
        )
        cross_validated = text("""
            SELECT evaluations.id FROM store.evaluations JOIN store.detectors ON detectors.id = detector_id
            WHERE version_id = :version AND spec ->> 'training' = 'cross-validation'
        """)
        for evaluation_id in connection.scalars(cross_validated, version).all():
            replace_leaks(connection, evaluation_id, {"fold": leaked_by_folds})


def cause() -> str | None:
    """Return why the warehouse is stamped as outdated, or None if it is not."""
    with transaction() as connection:
        return read_stamp(connection, "outdated")


def mark_up_to_date() -> None:
    """Remove the stamp that says that the warehouse is outdated."""
    query("DELETE FROM store.stamps WHERE name = 'outdated'")
