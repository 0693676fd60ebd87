"""Publishing evaluations: counts from SQL, intervals and paired tests from numpy."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
from sqlalchemy import Connection, text

from ..core.bootstrap import RESAMPLES, Outcomes, Resamples
from ..core.corpus import NOT_ANNOTATED
from ..core.statistics import COMPARED_METRICS, holm, intervals, paired_differences
from . import tables
from .bulk import matrix
from .connection import lock_until_commit, query, transaction
from .corpora import Version
from .predictions import IN_SCOPE, scope


def load_outcomes(evaluation_id: int, single_label: bool) -> Outcomes:
    """An evaluation's labels and predictions, on the emotions that have both, in draw order."""
    shared = query(
        "SELECT * FROM store.shared_emotions WHERE evaluation_id = :id ORDER BY emotion",
        id=evaluation_id,
    )
    emotions = np.array([row.emotion for row in shared])
    gold_columns = [row.gold_index - 1 for row in shared]
    detector_columns = [row.detector_index - 1 for row in shared]
    guesses = any(row.guesses for row in shared)
    statement = text(f"""
        SELECT gold::text, predicted::text, CASE WHEN :guesses THEN scores::text END AS chances,
               CASE WHEN :single_label THEN top_choice END AS top_choice
        FROM store.scored_items WHERE {IN_SCOPE} ORDER BY draw
    """).execution_options(yield_per=50_000)
    parts: dict[str, list[np.ndarray]] = {}
    with transaction() as connection:
        connection.execute(text("SET LOCAL cursor_tuple_fraction = 1"))
        wanted = scope(evaluation_id) | {"guesses": guesses, "single_label": single_label}
        for rows in connection.execute(statement, wanted).partitions():
            gold, predicted, chances, top_choice = map(list, zip(*rows, strict=True))
            part = {
                "gold": matrix(gold)[:, gold_columns],
                "predicted": matrix(predicted, bool)[:, detector_columns],
            }
            if guesses:
                part["chances"] = matrix(chances, np.float32)[:, detector_columns]
            if single_label:
                part["top_choice"] = np.array(top_choice, object)[:, None] == emotions
            for name, array in part.items():
                parts.setdefault(name, []).append(array)
    arrays = {name: np.vstack(chunks) for name, chunks in parts.items()}
    annotated = (arrays["gold"] != NOT_ANNOTATED).any(axis=0)
    kept = {name: array[:, annotated] for name, array in arrays.items()}
    return Outcomes(tuple(emotions[annotated].tolist()), **kept)


def publish(version: Version, n: int, scored: Mapping[int, Resamples]) -> None:
    """Puts evaluations on their leaderboard and renews its comparisons, all at once."""
    with transaction() as connection:
        lock_until_commit(connection, f"leaderboard {version.id}")
        for evaluation_id, resamples in scored.items():
            if _mark_published(connection, evaluation_id) and resamples.emotions:
                _store_counts(connection, evaluation_id, version.single_label)
                _store_intervals(connection, evaluation_id, resamples, version.single_label)
        _compare(connection, version, n)


def _mark_published(connection: Connection, evaluation_id: int) -> bool:
    statement = text(f"""
        UPDATE store.evaluations
        SET status = 'published', reason = NULL, published_at = clock_timestamp(),
            (readable_texts, leaked_texts, tokens, dollars) = (
                SELECT count(*) FILTER (WHERE readable), count(*) FILTER (WHERE leaked),
                       sum(prompt_tokens + completion_tokens), sum(a.dollars)
                FROM store.scored_items LEFT JOIN store.answers AS a ON a.key = answer_key
                WHERE {IN_SCOPE}
            )
        WHERE id = :evaluation AND status <> 'published'
    """)
    return bool(connection.execute(statement, scope(evaluation_id)).rowcount)


def _store_counts(connection: Connection, evaluation_id: int, single_label: bool) -> None:
    # The counts are SQL views. Their rows are kept, so the leaderboard is instant at any size.
    for table in [tables.emotion_counts, *([tables.confusion_counts] if single_label else [])]:
        rows = f"SELECT {', '.join(table.c.keys())} FROM store.live_{table.name} WHERE {IN_SCOPE}"
        connection.execute(text(f"INSERT INTO store.{table.name} {rows}"), scope(evaluation_id))


def _store_intervals(
    connection: Connection, evaluation_id: int, resamples: Resamples, single_label: bool
) -> None:
    key = {"evaluation_id": evaluation_id}
    counts = resamples.counts.astype("<f8").tobytes()
    connection.execute(
        tables.resamples.insert().values(**key, emotions=resamples.emotions, counts=counts)
    )
    rows = [key | asdict(interval) for interval in intervals(resamples, single_label)]
    connection.execute(tables.intervals.insert(), rows)


def stored_resamples(connection: Connection, evaluation_ids: Sequence[int]) -> dict[int, Resamples]:
    key = tables.resamples.c.evaluation_id
    rows = connection.execute(
        tables.resamples.select().where(key.in_(evaluation_ids)).order_by(key)
    )
    shape = (RESAMPLES + 1, 5, -1)
    return {
        row.evaluation_id: Resamples(
            tuple(row.emotions), np.frombuffer(row.counts, "<f8").reshape(shape)
        )
        for row in rows
    }


def _compare(connection: Connection, version: Version, n: int) -> None:
    """Tests every pair on one leaderboard, with Holm's correction over all of them."""
    members = text(
        "SELECT evaluation_id FROM store.board_members WHERE version_id = :version AND n = :n"
    )
    resamples = stored_resamples(
        connection, connection.scalars(members, {"version": version.id, "n": n}).all()
    )
    rows: list[dict[str, Any]] = [
        {"evaluation_a": a, "evaluation_b": b} | asdict(difference)
        for a, b in combinations(resamples, 2)
        for difference in paired_differences(resamples[a], resamples[b], version.single_label)
    ]
    for metric in COMPARED_METRICS:
        family = [row for row in rows if row["metric"] == metric]
        for row, p_value in zip(family, holm([r["p_uncorrected"] for r in family]), strict=True):
            row["p_value"] = p_value
    pair = tables.differences.c
    among_members = (pair.evaluation_a.in_(resamples), pair.evaluation_b.in_(resamples))
    connection.execute(tables.differences.delete().where(*among_members))
    if rows:
        connection.execute(tables.differences.insert(), rows)
