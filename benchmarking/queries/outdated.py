"""Finding what a migration or a deletion has made outdated, and storing what is recomputed."""

import numpy as np
from sqlalchemy import Connection, text

from ...core.chunked import chunk_slices
from ...core.words import word_counts
from ...corpora.queries.items import read_items
from ...db.connection import query, transaction
from ...db.schema import read_stamp
from .leaks import replace_leaks


def _ids(sql: str) -> list[int]:
    return [row_id for (row_id,) in query(f"{sql} ORDER BY 1")]


def ungrouped_corpora() -> list[int]:
    """Return the `corpus_id` of each corpus with a version whose groups must be recomputed."""
    return _ids("SELECT DISTINCT corpus_id FROM store.corpus_versions WHERE groups IS NULL")


def is_ungrouped(connection: Connection, version_id: int) -> bool:
    """Return whether a corpus version's groups of texts must be recomputed."""
    sql = "SELECT groups IS NULL FROM store.corpus_versions WHERE id = :id"
    return connection.execute(text(sql), {"id": version_id}).scalar_one()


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


def recount_words(connection: Connection, keys: np.ndarray) -> None:
    """Count the words of these items again, as the first release counted them otherwise."""
    update = text("""
        UPDATE store.item_rows SET words = new.words
        FROM unnest(CAST(:keys AS bigint[]), CAST(:words AS int[])) AS new (item_key, words)
        WHERE item_rows.item_key = new.item_key
    """)
    chunks = read_items(connection, keys, "text", "words")
    for block, items in zip(chunk_slices(len(keys)), chunks, strict=True):
        words = word_counts(items["text"]).to_numpy()
        is_changed = words != items["words"].to_numpy()
        changes = {"keys": keys[block][is_changed].tolist(), "words": words[is_changed].tolist()}
        connection.execute(update, changes)


def store_fold_leaks(connection: Connection, version_id: int, text_ids: np.ndarray) -> None:
    """Record these texts as leaks of a version's cross-validated evaluations."""
    cross_validated = text("""
        SELECT evaluations.id FROM store.evaluations JOIN store.detectors ON detectors.id = detector_id
        WHERE version_id = :version AND spec ->> 'training' = 'cross-validation'
    """)
    for evaluation_id in connection.scalars(cross_validated, {"version": version_id}).all():
        replace_leaks(connection, evaluation_id, {"fold": text_ids})


def cause() -> str | None:
    """Return why the warehouse is stamped as outdated, or None if it is not."""
    with transaction() as connection:
        return read_stamp(connection, "outdated")


def mark_up_to_date() -> None:
    """Remove the stamp that says that the warehouse is outdated."""
    query("DELETE FROM store.stamps WHERE name = 'outdated'")
