"""Raw LLM answers, and the verdicts on generated texts."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any
from uuid import UUID

from sqlalchemy import any_, bindparam, or_, select
from sqlalchemy.dialects.postgresql import insert

from ...core.chat import RETRIED_FINISH_REASONS, Answer
from ...db import tables
from ...db.connection import transaction


def stored_answers(keys: Sequence[bytes]) -> dict[bytes, Answer]:
    """Return, by key, the answers that are stored under any of these keys."""
    columns = tables.answers.c
    answer_columns = [columns[field.name] for field in fields(Answer)]
    statement = select(*answer_columns).where(columns.key == any_(bindparam("keys")))
    with transaction() as connection:
        rows = connection.execute(statement, {"keys": list(keys)})
        return {row.key: Answer(*row) for row in rows}


def storable(text: str) -> str:
    """Remove NUL characters and replace lone surrogates, since Postgres stores neither."""
    return text.replace("\0", "").encode(errors="replace").decode()


def store_answers(rows: Sequence[tuple[Answer, dict[str, Any]]], run_id: UUID | None) -> None:
    """Store answers, each given with its model, server, prompt, parameters and cost.

    A stored answer is replaced only if it is provisional and the new one ended differently.
    """
    values = []
    for answer, facts in rows:
        reasoning = answer.reasoning and storable(answer.reasoning)
        cleaned = replace(answer, text=storable(answer.text), reasoning=reasoning)
        removed = (answer.text + (answer.reasoning or "")).count("\0")
        values.append(asdict(cleaned) | facts | {"nul_bytes_removed": removed, "run_id": run_id})
    statement = insert(tables.answers)
    stored_reason = tables.answers.c.finish_reason
    is_provisional = or_(*(stored_reason == reason for reason in RETRIED_FINISH_REASONS))
    is_better = is_provisional & (stored_reason != statement.excluded.finish_reason)
    with transaction() as connection:
        connection.execute(
            statement.on_conflict_do_update(
                "answers_pkey", set_=dict(statement.excluded), where=is_better
            ),
            values,
        )


def store_attempts(corpus: str, rows: Sequence[dict[str, Any]], run_id: UUID | None) -> None:
    """Store generated texts with the reason for any rejection, in place of earlier verdicts."""
    statement = insert(tables.attempts)
    verdict = {name: statement.excluded[name] for name in ("text", "rejection", "run_id")}
    with transaction() as connection:
        connection.execute(
            statement.on_conflict_do_update(constraint="attempts_pkey", set_=verdict),
            [
                row | {"corpus": corpus, "text": storable(row["text"]), "run_id": run_id}
                for row in rows
            ],
        )
