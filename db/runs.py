"""The record of each flow run."""

from typing import Any
from uuid import UUID

from sqlalchemy.dialects.postgresql import insert

from . import tables
from .connection import query, transaction


def start_run(run_id: UUID, **fields: Any) -> None:
    row = insert(tables.runs).values(id=run_id, status="running", **fields)
    again = {"status": "running", "error": None, "finished_at": None}
    with transaction() as connection:
        connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=again))


def finish_run(run_id: UUID, error: str | None) -> None:
    query(
        "UPDATE store.runs SET status = :status, error = :error, finished_at = now() WHERE id = :id",
        id=run_id,
        status="failed" if error else "completed",
        error=error,
    )
