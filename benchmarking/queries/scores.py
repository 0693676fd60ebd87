"""Storing scores, and finding the leaderboards that lack some."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, text
from sqlalchemy.dialects.postgresql import insert

from ...db import tables
from ...db.bulk import replace_rows
from ...db.connection import query, transaction
from ...detection.queries.evaluations import COLUMNS, Evaluation

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Board:
    """The results on one set of labelled texts."""

    n: int
    members: list[Evaluation]
    unscored: list[Evaluation]
    """Those that need their own scores, among the members or in the history."""


@dataclass(frozen=True)
class Scores:
    """One evaluation's rows for the tables of these names."""

    groups: int = 0
    macro_f1_without_leaks: float | None = None
    emotion_counts: Rows = field(default_factory=list)
    confusion_counts: Rows = field(default_factory=list)
    scores: Rows = field(default_factory=list)


def outdated_boards(version_id: int, ready: Sequence[int]) -> list[Board]:
    """The version's boards that need work, as they will be once `ready` is published."""
    rows = query(
        f"""
        SELECT {COLUMNS}, is_latest FROM store.requests
        WHERE version_id = :version AND (status = 'published' OR id = ANY (:ready))
        ORDER BY unlabelled, id
        """,
        version=version_id,
        ready=list(ready),
    )
    sql = "SELECT n, members FROM store.boards WHERE version_id = :version"
    compared = {n: members for n, members in query(sql, version=version_id)}
    boards = []
    for n in sorted({row.n for row in rows}):
        here = [(Evaluation(*row[:-1]), row.is_latest) for row in rows if row.n == n]
        by_name = {each.detector: each for each, is_latest in here if is_latest}
        members = sorted(by_name.values(), key=lambda each: each.id)
        unscored = [each for each, _ in here if not each.scored]
        if unscored or [each.id for each in members] != compared.get(n, []):
            boards.append(Board(n, members, unscored))
    return boards


def store_board(
    version_id: int, board: Board, own: dict[int, Scores], differences: Rows, subset_scores: Rows
) -> None:
    """Publishes evaluations and renews their board's comparisons, all at once."""
    members = [each.id for each in board.members]
    with transaction() as connection:
        for evaluation_id, scores in own.items():
            _publish(connection, evaluation_id, scores)
        for key, rows in (
            (tables.differences.c.evaluation_a, differences),
            (tables.subset_scores.c.evaluation_id, subset_scores),
        ):
            replace_rows(connection, key.table, key.in_(members), rows)
        row = insert(tables.boards).values(version_id=version_id, n=board.n, members=members)
        connection.execute(row.on_conflict_do_update("boards_pkey", set_={"members": members}))
        # Autovacuum never gets to tables this small, and the planner would guess their rows.
        connection.execute(text("ANALYZE store.evaluations, store.detectors, store.leaks"))


def _publish(connection: Connection, evaluation_id: int, scores: Scores) -> None:
    """Leaks stay NULL where none is found and the training data is not declared."""
    key = {"evaluation_id": evaluation_id}
    for table in (tables.emotion_counts, tables.confusion_counts, tables.scores):
        rows = [key | row for row in getattr(scores, table.name)]
        replace_rows(connection, table, table.c.evaluation_id == evaluation_id, rows)
    statement = text("""
        UPDATE store.evaluations
        SET status = 'published', reason = NULL, scored = true,
            published_at = coalesce(published_at, clock_timestamp()),
            groups = :groups,
            (readable_texts, prose_texts, prompt_tokens, completion_tokens) = (
                SELECT count(*) FILTER (WHERE readable AND sample_place > 0),
                       count(*) FILTER (WHERE status = 'prose' AND sample_place > 0),
                       sum(answers.prompt_tokens), sum(answers.completion_tokens)
                FROM store.scored_items LEFT JOIN store.answers ON answers.key = answer_key
                WHERE evaluation_id = :evaluation_id
            ),
            (leaked_texts, exact_leaked_texts, macro_f1_without_leaks) = (
                SELECT count(*), count(*) FILTER (WHERE kind = 'exact'), CAST(:without_leaks AS float8)
                FROM store.leaks JOIN store.items USING (text_id)
                WHERE evaluation_id = :evaluation_id AND items.version_id = evaluations.version_id
                  AND sample_place BETWEEN 1 AND evaluations.n
                HAVING count(*) > 0 OR evaluations.declared_versions IS NOT NULL
            )
        WHERE id = :evaluation_id
    """)
    facts = {"groups": scores.groups, "without_leaks": scores.macro_f1_without_leaks}
    connection.execute(statement, key | facts)
