"""Paired tests between one detector's results on two sets of texts that share items."""

from typing import Any

from ...db import tables
from ...db.bulk import replace_rows
from ...db.connection import lock_until_commit, query, transaction


def current_evaluation(corpus: str, detector: str) -> int | None:
    sql = "SELECT evaluation_id FROM leaderboard WHERE corpus = :corpus AND detector = :detector"
    return next((row[0] for row in query(sql, corpus=corpus, detector=detector)), None)


def store_item_differences(a: int, b: int, rows: list[dict[str, Any]]) -> None:
    table, pair = tables.item_differences, {"evaluation_a": a, "evaluation_b": b}
    with transaction() as connection:
        lock_until_commit(connection, f"item differences {a} {b}")
        old = (table.c.evaluation_a == a) & (table.c.evaluation_b == b)
        replace_rows(connection, table, old, [pair | row for row in rows])
