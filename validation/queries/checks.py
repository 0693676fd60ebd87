"""Storing the results of validation, and reading what earlier versions of a corpus were like."""

from collections.abc import Sequence
from uuid import UUID

from ...corpora.queries.versions import CorpusVersion
from ...db import tables
from ...db.connection import query, transaction
from ..suite import Check
from .rows import emotion_rows


def passed_rules(version_id: int) -> set[str]:
    """Return the wording of the rules that a corpus version has ever passed."""
    sql = """
    SELECT expectation FROM store.validations WHERE version_id = :id AND evaluation_id IS NULL AND success
    """
    return {rule for (rule,) in query(sql, id=version_id)}


def last_growth(version: CorpusVersion) -> int | None:
    """Return how many texts the corpus gained when it last grew, up to this valid version."""
    sql = """
    SELECT gained FROM (
        SELECT id, texts - lag(texts) OVER (ORDER BY id) AS gained FROM store.corpus_versions
        WHERE corpus_id = :corpus AND id <= :id AND status = 'valid'
    ) AS changes WHERE gained > 0 ORDER BY id DESC LIMIT 1
    """
    rows = query(sql, corpus=version.corpus_id, id=version.id)
    return rows[0].gained if rows else None


def emotions_without_negatives(version: CorpusVersion) -> list[str]:
    """Return the emotions that some scored texts have, and that none is labelled as lacking."""
    return [row.id for row in query(emotion_rows(version)) if not row.has_negatives]


def store_checks(
    version_id: int, evaluation_id: int | None, checks: Sequence[Check], run_id: UUID | None
) -> None:
    """Store a suite's results, without their rows. `evaluation_id` is None for a corpus's suite."""
    subject = {"version_id": version_id, "evaluation_id": evaluation_id, "run_id": run_id}
    results = [subject | check.model_dump(exclude={"sample_rows"}) for check in checks]
    with transaction() as connection:
        connection.execute(tables.validations.insert(), results)


def mark_version(version_id: int, reason: str | None) -> None:
    """Mark a corpus version as rejected for this reason, or as valid if there is none."""
    query(
        "UPDATE store.corpus_versions SET status = :status, reason = :reason WHERE id = :id",
        id=version_id,
        status="rejected" if reason else "valid",
        reason=reason,
    )
