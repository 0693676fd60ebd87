"""Paired tests between one detector's results on two sets of texts that share items."""

from typing import Any

from ...db import tables
from ...db.bulk import replace_rows
from ...db.connection import lock_until_commit, query, transaction


def current_evaluation(corpus: str, detector: str) -> int | None:
    """Return the id of a detector's result on a corpus's leaderboard, or None if it has none."""
    sql = "SELECT evaluation_id FROM leaderboard WHERE corpus = :corpus AND detector = :detector"
    rows = query(sql, corpus=corpus, detector=detector)
    return rows[0].evaluation_id if rows else None


def store_item_differences(a: int, b: int, rows: list[dict[str, Any]]) -> None:
    """Replace the stored differences between the evaluations with the ids `a` and `b`."""
    table = tables.item_differences
    pair = {"evaluation_a": a, "evaluation_b": b}
    with transaction() as connection:
        lock_until_commit(connection, f"item differences {a} {b}")
        old = (table.c.evaluation_a == a) & (table.c.evaluation_b == b)
        replace_rows(connection, table, old, [pair | row for row in rows])
