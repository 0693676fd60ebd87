"""What the researcher's pages read from the warehouse, beside the annotators' progress."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Row

from ...core.detections import BASELINES
from ...corpora.queries.versions import CorpusVersion
from ...db.connection import query

MAX_NOTES = 50


class Disputes(NamedTuple):
    """The added votes that disagree, and that no review has settled."""

    texts: int
    emotions: list[str]


def open_disputes(version: CorpusVersion) -> Disputes:
    """Count the disputed texts of a corpus, with the answers that no version has yet."""
    sql = """
    SELECT count(DISTINCT text_id), coalesce(array_agg(DISTINCT emotion), '{}') FROM (
        SELECT text_id, emotion FROM store.live_votes WHERE corpus = :corpus AND review IS NULL
        GROUP BY 1, 2 HAVING bool_or(present) AND NOT bool_and(present)
    ) AS disputed
    """
    return Disputes(*query(sql, corpus=version.corpus)[0])


def live_agreement(corpus: str) -> Sequence[Row[Any]]:
    """Return the agreement on each emotion among the added votes as they stand."""
    sql = "SELECT * FROM store.agreement WHERE corpus = :corpus AND is_live"
    return query(sql, corpus=corpus)


def annotator_rates(corpus: str) -> Sequence[Row[Any]]:
    """Return in how many of their texts each annotator has found each emotion."""
    sql = """
    SELECT emotion, annotator, count(*) AS texts, avg(present::int)::float8 AS rate
    FROM store.live_votes WHERE corpus = :corpus GROUP BY 1, 2 ORDER BY 1, 2
    """
    return query(sql, corpus=corpus)


def latest_notes(corpus: str) -> Sequence[Row[Any]]:
    """Return a corpus's latest notes and skips."""
    sql = f"SELECT * FROM annotator_notes WHERE corpus = :corpus ORDER BY responded_at DESC LIMIT {MAX_NOTES}"
    return query(sql, corpus=corpus)


def overall_shares(corpus: str) -> Sequence[Row[Any]]:
    """Return the shares of the whole corpus from its last measurement."""
    sql = """
    SELECT * FROM emotion_shares WHERE corpus = :corpus AND attribute IS NULL
    ORDER BY measured_at DESC, emotion
    """
    rows = query(sql, corpus=corpus)
    return [row for row in rows if row.measured_at == rows[0].measured_at]


def leaderboard(corpus: str) -> Sequence[Row[Any]]:
    """Return a corpus's results on labelled texts, best first."""
    return query("SELECT * FROM leaderboard WHERE corpus = :corpus AND n > 0", corpus=corpus)


def is_benchmarked(corpus: str) -> bool:
    """Return whether a detector other than the baselines has a result on the current version."""
    sql = "SELECT FROM store.current_evaluations WHERE corpus = :corpus AND detector <> ALL (:baselines)"
    return bool(query(sql, corpus=corpus, baselines=list(BASELINES)))


def last_random_round(corpus: str) -> Sequence[Row[Any]]:
    """Return annotator, overlap and strata of each draw of a corpus's latest random sample."""
    sql = """
    SELECT annotator, overlap, strata FROM store.draws WHERE coalesce(first_id, id) = (
        SELECT max(coalesce(first_id, id)) FROM store.draws
        WHERE corpus = :corpus AND purpose = 'estimate' AND NOT is_replaced
    ) ORDER BY id
    """
    return query(sql, corpus=corpus)


def first_draw_of_run(run_id: str) -> int | None:
    """Return the id of the first draw that a run stored, or None."""
    return query("SELECT min(id) FROM store.draws WHERE run_id = :id", id=run_id)[0][0]


def next_draw_id() -> int:
    """Return a number that is above the id of every stored draw."""
    return query("SELECT coalesce(max(id), 0) + 1 FROM store.draws")[0][0]
