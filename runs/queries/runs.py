"""The record of each flow run, and the lock that shows that its process lives."""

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
from ...db.connection import exclusive, query, transaction
from ...workspace.progress import log

_NO_RUNS = "no runs"
_SHARE = f"SELECT pg_{{}}advisory_lock_shared(hashtextextended('{_NO_RUNS}', 0))"
_PING_SECONDS = 3
_SECONDS_TO_RECONNECT = 15


def start_run(run_id: UUID, **fields: Any) -> datetime:
    """Returns the time by the warehouse's clock."""
    row = insert(tables.runs).values(id=run_id, status="running", **fields)
    again = {"status": "running", "error": None, "finished_at": None}
    with transaction() as connection:
        started = row.on_conflict_do_update(index_elements=["id"], set_=again)
        return connection.execute(started.returning(tables.runs.c.started_at)).scalar_one()


def finish_run(
    run_id: UUID, status: Literal["completed", "failed", "cancelled"], error: str | None = None
) -> None:
    query(
        "UPDATE store.runs SET status = :status, error = :error, finished_at = now() WHERE id = :id",
        id=run_id,
        status=status,
        error=error,
    )


def store_outcome(run_id: UUID, outcome: dict[str, Any]) -> None:
    with transaction() as connection:
        connection.execute(tables.runs.update().filter_by(id=run_id).values(outcome=outcome))


def outcome_of(run_id: UUID) -> dict[str, Any] | None:
    return next(
        (row[0] for row in query("SELECT outcome FROM store.runs WHERE id = :id", id=run_id)), None
    )


@contextmanager
def alive(run_id: UUID) -> Iterator[None]:
    """Holds the run's lock, and takes it again after a restart of the server."""
    ended, held = threading.Event(), ExitStack()

    def locked() -> Connection:
        connection = held.enter_context(exclusive(f"run {run_id}"))
        assert connection  # It waits for the lock.
        return connection

    connection: Connection | None = locked()
    if not connection.scalar(text(_SHARE.format("try_"))):
        log.info("Waiting for a deletion to end")
        connection.execute(text(_SHARE.format("")))

    def keep() -> None:
        nonlocal connection
        while not ended.wait(_PING_SECONDS):
            with suppress(DBAPIError):
                if connection is None:
                    connection = locked()
                    connection.execute(text(_SHARE.format("")))
                try:
                    connection.execute(text("SELECT 1"))
                except DBAPIError:
                    connection = None

    keeper = threading.Thread(target=keep, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        ended.set()
        keeper.join()
        held.close()


@contextmanager
def without_runs() -> Iterator[None]:
    """No run goes on, on any machine, while this block does. New ones wait."""
    with exclusive("delete or rename"), exclusive(_NO_RUNS, wait=False) as held:
        if not held:
            going = query("SELECT DISTINCT flow FROM store.runs JOIN store.live_runs USING (id)")
            flows = ", ".join(row.flow for row in going) or "one that is starting"
            raise UserError(
                f"Runs are going on: {flows}. Wait for them or cancel them, and try again."
            )
        yield


def claim_dead_runs() -> list[UUID]:
    """Marks the runs whose process is gone. Each is returned to one caller only."""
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
    columns = "corpus, detector, expectation, success, observed"
    return query(f"SELECT {columns} FROM validations WHERE run_id = :id", id=run_id)
