"""Storing scores, and finding the leaderboards that lack some."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, text
from sqlalchemy.dialects.postgresql import insert

from ...db import tables
from ...db.bulk import replace_rows
from ...db.connection import query, transaction
from ...detection.queries.evaluations import EVALUATION_COLUMNS, Evaluation

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Board:
    """A leaderboard: the results on the first `n` labelled texts of a corpus version."""

    n: int
    members: list[Evaluation]
    """The latest evaluation under each detector's name."""
    unscored: list[Evaluation]
    """The evaluations that lack their scores, whether they are members or superseded."""


@dataclass(frozen=True)
class Scores:
    """One evaluation's figures. Each list holds its rows for the table of that name."""

    groups: int = 0
    macro_f1_without_leaks: float | None = None
    emotion_counts: Rows = field(default_factory=list)
    confusion_counts: Rows = field(default_factory=list)
    scores: Rows = field(default_factory=list)


def outdated_boards(version_id: int, valid_ids: Sequence[int]) -> list[Board]:
    """Return the version's boards that have unscored evaluations or a new set of members.

    The evaluations with the ids `valid_ids` count as if they were published already.
    """
    rows = query(
        f"""
        SELECT {EVALUATION_COLUMNS}, is_latest FROM store.requests
        WHERE version_id = :version AND (status = 'published' OR id = ANY (:valid_ids))
        ORDER BY unlabelled, id
        """,
        version=version_id,
        valid_ids=list(valid_ids),
    )
    sql = "SELECT n, members FROM store.boards WHERE version_id = :version"
    stored_members = {n: members for n, members in query(sql, version=version_id)}
    boards = []
    for n in sorted({row.n for row in rows}):
        evaluations = [(Evaluation(*row[:-1]), row.is_latest) for row in rows if row.n == n]
        latest_by_name = {
            evaluation.detector: evaluation for evaluation, is_latest in evaluations if is_latest
        }
        members = sorted(latest_by_name.values(), key=lambda member: member.id)
        unscored = [evaluation for evaluation, _ in evaluations if not evaluation.scored]
        if unscored or [member.id for member in members] != stored_members.get(n, []):
            boards.append(Board(n, members, unscored))
    return boards


def store_board(
    version_id: int,
    board: Board,
    new_scores: dict[int, Scores],
    differences: Rows,
    subset_scores: Rows,
) -> None:
    """Publish evaluations and replace their board's comparisons, in one transaction.

    Args:
        version_id: The corpus version.
        board: One of its leaderboards.
        new_scores: The figures of the evaluations to publish, by their id.
        differences: The paired tests between all of the board's members.
        subset_scores: The members' scores on subsets of the emotions.
    """
    members = [member.id for member in board.members]
    with transaction() as connection:
        for evaluation_id, scores in new_scores.items():
            _publish(connection, evaluation_id, scores)
        for column, rows in (
            (tables.differences.c.evaluation_a, differences),
            (tables.subset_scores.c.evaluation_id, subset_scores),
        ):
            replace_rows(connection, column.table, column.in_(members), rows)
        row = insert(tables.boards).values(version_id=version_id, n=board.n, members=members)
        connection.execute(row.on_conflict_do_update("boards_pkey", set_={"members": members}))
        # Autovacuum never gets to tables this small, and the planner would guess their rows.
        connection.execute(text("ANALYZE store.evaluations, store.detectors, store.leaks"))


def _publish(connection: Connection, evaluation_id: int, scores: Scores) -> None:
    """Store an evaluation's scores and totals, and mark it as published.

    Its leak counts stay NULL if no leak was found and its training data is not declared.
    """
    key = {"evaluation_id": evaluation_id}
    for table in (tables.emotion_counts, tables.confusion_counts, tables.scores):
        rows = [key | row for row in getattr(scores, table.name)]
        replace_rows(connection, table, table.c.evaluation_id == evaluation_id, rows)
    # Each EXISTS saves most detectors a pass over all of their items.
    statement = text("""
        UPDATE store.evaluations
        SET status = 'published', reason = NULL, scored = true,
            published_at = coalesce(published_at, clock_timestamp()),
            groups = :groups,
            (readable_texts, prose_texts) = (
                SELECT evaluations.n - count(*) FILTER (WHERE NOT readable),
                       count(*) FILTER (WHERE status = 'prose')
                FROM store.scored_labels
                WHERE evaluation_id = :evaluation_id AND status <> 'ok'
                  AND evaluations.n > 0 AND EXISTS (
                      SELECT FROM store.predictions
                      WHERE detector_id = evaluations.detector_id AND status <> 'ok'
                  )
            ),
            (prompt_tokens, completion_tokens) = (
                SELECT sum(answers.prompt_tokens), sum(answers.completion_tokens)
                FROM store.scored_items JOIN store.answers ON answers.key = answer_key
                WHERE evaluation_id = :evaluation_id AND EXISTS (
                    SELECT FROM store.predictions
                    WHERE detector_id = evaluations.detector_id AND answer_key IS NOT NULL
                )
            ),
            (leaked_texts, exact_leaked_texts, macro_f1_without_leaks) = (
                SELECT count(*), count(*) FILTER (WHERE kind = 'exact'), CAST(:without_leaks AS float8)
                FROM store.leaks JOIN store.labelled_items AS items USING (text_id)
                WHERE evaluation_id = :evaluation_id AND items.version_id = evaluations.version_id
                  AND items.scored AND sample_key <= last_labelled_key
                HAVING count(*) > 0 OR evaluations.declared_versions IS NOT NULL
            )
        WHERE id = :evaluation_id
    """)
    facts = {"groups": scores.groups, "without_leaks": scores.macro_f1_without_leaks}
    connection.execute(statement, key | facts)
