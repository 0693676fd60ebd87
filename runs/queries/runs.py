"""The record of each flow run, and the advisory locks that show which runs are going on."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import Connection, Row, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from ...core.errors import UserError
from ...db import tables
from ...db.connection import advisory_lock, query, transaction
from ...workspace.progress import log

TIDYING_LOCK = "delete or rename"
"""A deletion or a renaming waits for this lock. The annotation page shares it for each answer."""
_NO_RUNS_LOCK = "no runs"
"""Every run holds this lock in shared mode. A deletion or a renaming holds it exclusively."""
_TRY_SHARED_LOCK = text(
    f"SELECT pg_try_advisory_lock_shared(hashtextextended('{_NO_RUNS_LOCK}', 0))"
)
_WAIT_FOR_SHARED_LOCK = text(
    f"SELECT pg_advisory_lock_shared(hashtextextended('{_NO_RUNS_LOCK}', 0))"
)
_SECONDS_TO_FREE_LOCKS = 3
"""Postgres frees the locks of a killed process a moment after its death."""
_PING_SECONDS = 3
_SECONDS_TO_RECONNECT = 15
"""How long runs have to take their locks again after Postgres has restarted."""


def start_run(run_id: UUID, **fields: Any) -> datetime:
    """Record a run as running, also if it is a retry, and return its start by the warehouse's clock."""
    new_row = insert(tables.runs).values(id=run_id, status="running", **fields)
    on_retry = {"status": "running", "error": None, "finished_at": None}
    upsert = new_row.on_conflict_do_update(index_elements=["id"], set_=on_retry)
    with transaction() as connection:
        return connection.execute(upsert.returning(tables.runs.c.started_at)).scalar_one()


def finish_run(
    run_id: UUID, status: Literal["completed", "failed", "cancelled"], error: str | None = None
) -> None:
    """Record how and when a run ended."""
    query(
        "UPDATE store.runs SET status = :status, error = :error, finished_at = now() WHERE id = :id",
        id=run_id,
        status=status,
        error=error,
    )


def store_outcome(run_id: UUID, outcome: dict[str, Any]) -> None:
    """Store a run's result, for the run that handed it its work."""
    with transaction() as connection:
        connection.execute(tables.runs.update().filter_by(id=run_id).values(outcome=outcome))


def outcome_of(run_id: UUID) -> dict[str, Any] | None:
    """Return the result that `store_outcome` stored, or None."""
    rows = query("SELECT outcome FROM store.runs WHERE id = :id", id=run_id)
    return rows[0].outcome if rows else None


@contextmanager
def liveness_lock(run_id: UUID) -> Iterator[None]:
    """Hold the lock that shows a run to be alive, and keep deletions out, during the block.

    It first waits for any deletion to end. A thread takes both locks again if Postgres restarts.
    """
    has_ended = threading.Event()
    locks = ExitStack()

    def take_run_lock() -> Connection:
        connection = locks.enter_context(advisory_lock(f"run {run_id}"))
        assert connection  # It waits for the lock.
        return connection

    connection: Connection | None = take_run_lock()
    if not connection.scalar(_TRY_SHARED_LOCK):
        log.info("Waiting for a deletion to end")
        connection.execute(_WAIT_FOR_SHARED_LOCK)

    def keep_locks() -> None:
        nonlocal connection
        while not has_ended.wait(_PING_SECONDS):
            with suppress(DBAPIError):
                if connection is None:
                    connection = take_run_lock()
                    connection.execute(_WAIT_FOR_SHARED_LOCK)
                try:
                    connection.execute(text("SELECT 1"))
                except DBAPIError:
                    connection = None

    thread = threading.Thread(target=keep_locks, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()
        locks.close()


@contextmanager
def without_runs() -> Iterator[None]:
    """Make new runs wait during the block, on every machine. Raise `UserError` if any is going on."""
    with (
        advisory_lock(TIDYING_LOCK),
        advisory_lock(_NO_RUNS_LOCK, _SECONDS_TO_FREE_LOCKS) as is_held,
    ):
        if not is_held:
            rows = query("SELECT DISTINCT flow FROM store.runs JOIN store.live_runs USING (id)")
            flows = ", ".join(row.flow for row in rows) or "one that is starting"
            raise UserError(
                f"Runs are going on: {flows}. Wait for them or cancel them, and try again."
            )
        yield


def claim_dead_runs() -> list[UUID]:
    """Mark the runs whose process is gone as crashed. Each one's id is returned to one caller only."""
    rows = query(
        """
        UPDATE store.runs SET status = 'crashed', error = 'Its process was killed.'
        WHERE status = 'running' AND id NOT IN (SELECT id FROM store.live_runs)
          AND now() - pg_postmaster_start_time() > make_interval(secs => :grace)
          AND started_at < now() - interval '1 second'
        RETURNING id
        """,
        grace=_SECONDS_TO_RECONNECT,
    )
    return [row.id for row in rows]


def checks_of_run(run_id: UUID) -> Sequence[Row[Any]]:
    """Return the result of each validation check that a run made."""
    columns = "corpus, detector, expectation, success, observed"
    return query(f"SELECT {columns} FROM validations WHERE run_id = :id", id=run_id)
