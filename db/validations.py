"""The results of validation suites."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from psycopg import sql

from . import tables
from .connection import engine, query, transaction
from .corpora import Version
from .predictions import IN_SCOPE, scope


def connection_options() -> dict[str, Any]:
    """How Great Expectations connects. The password stays out of the URL, which it may log."""
    url = engine().url
    arguments = {"options": "-c jit=off"} | ({"password": url.password} if url.password else {})
    return {
        "connection_string": url._replace(password=None).render_as_string(),
        "kwargs": {"connect_args": arguments, "pool_pre_ping": True},
    }


def corpus_rows(version: Version, splits: list[str], emotions: list[str]) -> str:
    """A query for the rows to validate. `counted_N` marks the Nth of the splits and emotions."""
    places = [version.emotions.index(e) + 1 if e in version.emotions else 0 for e in emotions]
    marks = [sql.SQL("split = {}").format(split) for split in splits]
    marks += [sql.SQL("gold[{}]").format(place) for place in places]
    columns = "".join(
        f", ({mark.as_string()} IS TRUE)::int AS counted_{n}" for n, mark in enumerate(marks)
    )
    return f"SELECT *{columns} FROM store.item_checks WHERE version_id = {version.id:d}"


def prediction_tally(evaluation_id: int, rules: Iterable[str]) -> str:
    """A query for the number of `texts`, and the number that break each rule.

    They are counted here, once: Great Expectations would join all predictions again for each rule.
    """
    broken = ", ".join(f"count(*) FILTER (WHERE {rule} IS NOT TRUE) AS {rule}" for rule in rules)
    counting = f"SELECT count(*) AS texts, {broken} FROM store.prediction_checks WHERE {IN_SCOPE}"
    (counts,) = query(counting, **scope(evaluation_id))
    columns = ", ".join(f"{count:d} AS {name}" for name, count in counts._mapping.items())
    return f"SELECT {columns}"


def store_checks(
    version_id: int, evaluation_id: int | None, checks: list[dict[str, Any]], run_id: UUID | None
) -> None:
    subject = {"version_id": version_id, "evaluation_id": evaluation_id, "run_id": run_id}
    with transaction() as connection:
        connection.execute(tables.validations.insert(), [subject | check for check in checks])


def mark_version(version_id: int, reason: str | None) -> None:
    query(
        "UPDATE store.corpus_versions SET status = :status, reason = :reason WHERE id = :id",
        id=version_id,
        status="rejected" if reason else "valid",
        reason=reason,
    )
