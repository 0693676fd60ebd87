"""The counts that the validation suites check, and the storage of their results."""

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
    """Count a corpus version's texts, and return a query that selects the counts as one row.

    Its columns are `texts`, the distinct `ids`, the violations of each rule under its name, and
    `counted_N` for the texts in the Nth of the splits and emotions. They are counted here, because
    Great Expectations fetches all rows of a query to learn its columns.
    """
    subsets = [sql.SQL("split = {}").format(split) for split in splits]
    for emotion in emotions:
        # SQL arrays count from 1, so index 0 matches no text.
        index = version.emotions.index(emotion) + 1 if emotion in version.emotions else 0
        subsets.append(sql.SQL("gold[{}]").format(index))
    conditions = {rule: f"NOT {rule}" for rule in rules}
    conditions |= {f"counted_{n}": subset.as_string() for n, subset in enumerate(subsets)}
    columns = ", ".join(
        f"count(*) FILTER (WHERE {condition}) AS {name}" for name, condition in conditions.items()
    )
    counting = f"""
    SELECT count(*) AS texts, count(DISTINCT item_id) AS ids, {columns}
    FROM store.item_checks WHERE version_id = :id
    """
    (counts,) = query(counting, id=version.id)
    return constant_row(dict(counts._mapping))


def prediction_tally(evaluation: Evaluation, rules: Iterable[str]) -> str:
    """Count an evaluation's predictions, and return a query that selects the counts as one row.

    Its columns are `texts`, the `unanswered` ones, and the violations of each rule under its name.
    They are counted here, because Great Expectations would join all predictions again for each rule.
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
    """Return a query that selects these numbers as one row."""
    return "SELECT " + ", ".join(f"{count:d} AS {name}" for name, count in counts.items())


def emotions_without_negatives(version: CorpusVersion) -> list[str]:
    """Return the emotions that some scored texts have, and that none is labelled as lacking."""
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
    """Return whether a corpus version has ever passed the rule with this wording."""
    sql = (
        "SELECT 1 FROM store.validations WHERE version_id = :id AND expectation = :rule AND success"
    )
    return bool(query(sql, id=version_id, rule=expectation))


def store_checks(
    version_id: int, evaluation_id: int | None, checks: list[Check], run_id: UUID | None
) -> None:
    """Store a suite's results. `evaluation_id` is None for a suite about the corpus itself."""
    subject = {"version_id": version_id, "evaluation_id": evaluation_id, "run_id": run_id}
    with transaction() as connection:
        connection.execute(tables.validations.insert(), [subject | dict(check) for check in checks])


def mark_version(version_id: int, reason: str | None) -> None:
    """Mark a corpus version as rejected for this reason, or as valid if there is none."""
    query(
        "UPDATE store.corpus_versions SET status = :status, reason = :reason WHERE id = :id",
        id=version_id,
        status="rejected" if reason else "valid",
        reason=reason,
    )
