"""Reads and writes of the tests of each result against the previous one of the same name."""

from collections.abc import Sequence
from typing import Any

from ...db import tables
from ...db.bulk import replace_rows
from ...db.connection import query, transaction


def previous_results(evaluation_ids: Sequence[int]) -> dict[int, int]:
    """Map evaluations to the one published before them with the same corpus and detector names.

    Evaluations without a predecessor are left out. Results on samples count on neither side.
    """
    rows = query(
        """
        SELECT DISTINCT ON (now.evaluation_id) now.evaluation_id, before.evaluation_id
        FROM leaderboard_history AS now JOIN leaderboard_history AS before USING (corpus, detector)
        WHERE now.evaluation_id = ANY (:ids) AND before.published_at < now.published_at
          AND NOT now.sampled AND NOT before.sampled
        ORDER BY now.evaluation_id, before.published_at DESC
        """,
        ids=list(evaluation_ids),
    )
    return {current: previous for current, previous in rows}


def store_changes(evaluation_ids: Sequence[int], rows: list[dict[str, Any]]) -> None:
    """Replace these evaluations' tests against their predecessors."""
    with transaction() as connection:
        old = tables.changes.c.evaluation_id.in_(evaluation_ids)
        replace_rows(connection, tables.changes, old, rows)


def significant_drops(evaluation_ids: Sequence[int]) -> list[dict[str, Any]]:
    """Return the rows of `run_changes` in which one of these evaluations fell significantly."""
    sql = "SELECT * FROM run_changes WHERE evaluation_id = ANY (:ids) AND significant_drop"
    return [dict(row._mapping) for row in query(sql, ids=list(evaluation_ids))]


def latest_changes(version_id: int) -> list[dict[str, Any]]:
    """Return the rows of `run_changes` for a version's current results, best first."""
    sql = """
    SELECT run_changes.* FROM run_changes JOIN store.board_members USING (evaluation_id)
    WHERE version_id = :version ORDER BY macro_f1 DESC
    """
    return [dict(row._mapping) for row in query(sql, version=version_id)]
