"""The results of validation suites."""

from collections.abc import Iterable
from uuid import UUID

from psycopg import sql

from ...corpora.queries.versions import CorpusVersion
from ...db import tables
from ...db.connection import query, transaction
from ...detection.queries.evaluations import Evaluation
from ..suite import Check


def corpus_tally(
    version: CorpusVersion, rules: Iterable[str], splits: list[str], emotions: list[str]
) -> str:
    """A query for the number of `texts`, of distinct `ids`, and of the texts that break each rule.
    `counted_N` is for the Nth of the splits and emotions.

    They are counted here: Great Expectations fetches all rows of a query to learn its columns.
    """
    places = [version.emotions.index(e) + 1 if e in version.emotions else 0 for e in emotions]
    marks = [sql.SQL("split = {}").format(split) for split in splits]
    marks += [sql.SQL("gold[{}]").format(place) for place in places]
    kinds = {rule: f"NOT {rule}" for rule in rules}
    kinds |= {f"counted_{n}": mark.as_string() for n, mark in enumerate(marks)}
    columns = ", ".join(f"count(*) FILTER (WHERE {kind}) AS {name}" for name, kind in kinds.items())
    counting = f"""
    SELECT count(*) AS texts, count(DISTINCT item_id) AS ids, {columns}
    FROM store.item_checks WHERE version_id = :id
    """
    (counts,) = query(counting, id=version.id)
    return constant_row(dict(counts._mapping))


def prediction_tally(evaluation: Evaluation, rules: Iterable[str]) -> str:
    """A query for the number of `texts`, of `unanswered` ones, and of those that break each rule.

    They are counted here, once: Great Expectations would join all predictions again for each rule.
    """
    broken = ", ".join(f"count(*) FILTER (WHERE {rule} IS NOT TRUE) AS {rule}" for rule in rules)
    counting = f"""
    SELECT count(*) AS texts, {broken},
           count(*) FILTER (WHERE NOT readable AND (sample_place > 0 OR :n = 0)) AS unanswered
    FROM store.prediction_checks WHERE evaluation_id = :id
    """
    (counts,) = query(counting, id=evaluation.id, n=evaluation.n)
    return constant_row(dict(counts._mapping))


def constant_row(counts: dict[str, int]) -> str:
    return "SELECT " + ", ".join(f"{count:d} AS {name}" for name, count in counts.items())


def emotions_without_negatives(version: CorpusVersion) -> list[str]:
    """Those that some scored texts have, and that none is labelled as lacking."""
    sql = """
    SELECT emotion FROM unnest(CAST(:emotions AS text[])) WITH ORDINALITY AS named (emotion, place)
    WHERE (
        SELECT true FROM store.items WHERE version_id = :id AND sample_place > 0 AND NOT gold[place] LIMIT 1
    ) IS NULL AND (
        SELECT true FROM store.items WHERE version_id = :id AND sample_place > 0 AND gold[place] LIMIT 1
    )
    """
    return [row.emotion for row in query(sql, emotions=version.emotions, id=version.id)]


def has_passed(version_id: int, expectation: str) -> bool:
    sql = (
        "SELECT 1 FROM store.validations WHERE version_id = :id AND expectation = :rule AND success"
    )
    return bool(query(sql, id=version_id, rule=expectation))


def store_checks(
    version_id: int, evaluation_id: int | None, checks: list[Check], run_id: UUID | None
) -> None:
    subject = {"version_id": version_id, "evaluation_id": evaluation_id, "run_id": run_id}
    with transaction() as connection:
        connection.execute(tables.validations.insert(), [subject | dict(check) for check in checks])


def mark_version(version_id: int, reason: str | None) -> None:
    query(
        "UPDATE store.corpus_versions SET status = :status, reason = :reason WHERE id = :id",
        id=version_id,
        status="rejected" if reason else "valid",
        reason=reason,
    )
