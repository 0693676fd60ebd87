"""Raw LLM answers, and the verdicts on generated texts."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any
from uuid import UUID

from sqlalchemy import any_, bindparam, or_, select
from sqlalchemy.dialects.postgresql import insert

from ...core.chat import PROVISIONAL, Answer
from ...db import tables
from ...db.connection import transaction


def stored_answers(keys: Sequence[bytes]) -> dict[bytes, Answer]:
    columns = tables.answers.c
    wanted = select(*(columns[field.name] for field in fields(Answer)))
    with transaction() as connection:
        found = connection.execute(
            wanted.where(columns.key == any_(bindparam("keys"))), {"keys": list(keys)}
        )
        return {row.key: Answer(*row) for row in found}


def storable(text: str) -> str:
    """Postgres stores neither NUL nor half an emoji."""
    return text.replace("\0", "").encode(errors="replace").decode()


def store_answers(rows: Sequence[tuple[Answer, dict[str, Any]]], run_id: UUID | None) -> None:
    """Each answer comes with its model, server, prompt, parameters and cost."""
    values = []
    for answer, facts in rows:
        reasoning = answer.reasoning and storable(answer.reasoning)
        cleaned = replace(answer, text=storable(answer.text), reasoning=reasoning)
        removed = (answer.text + (answer.reasoning or "")).count("\0")
        values.append(asdict(cleaned) | facts | {"nul_bytes_removed": removed, "run_id": run_id})
    statement, reason = insert(tables.answers), tables.answers.c.finish_reason
    is_better = or_(*(reason == each for each in PROVISIONAL)) & (
        reason != statement.excluded.finish_reason
    )
    with transaction() as connection:
        connection.execute(
            statement.on_conflict_do_update(
                "answers_pkey", set_=dict(statement.excluded), where=is_better
            ),
            values,
        )


def store_attempts(corpus: str, rows: Sequence[dict[str, Any]], run_id: UUID | None) -> None:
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
