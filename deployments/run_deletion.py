"""The route that erases runs from Prefect's database.

Deleting a run through Prefect's own API leaves its events behind, and its bytes in SQLite's free
pages. Both may hold users' texts.
"""

import asyncio
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from uuid import UUID

from prefect.server.database import PrefectDBInterface, provide_database_interface
from sqlalchemy import delete, select
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..runs.prefect_records import DELETE_RUNS_PATH
from ..runs.prefect_settings import FLUSH_SECONDS
from ..web.authentication import require_password
from ..workspace.settings import Settings

_BATCH_SIZE = 200
_SECONDS_TO_PERSIST = FLUSH_SECONDS + 2


async def _erase_runs(request: Request) -> Response:
    """Erase the runs whose ids the request's body lists."""
    run_ids = [UUID(run_id) for run_id in await request.json()]
    db = provide_database_interface()
    await _wait_for_pending_events(db, run_ids)
    for start in range(0, len(run_ids), _BATCH_SIZE):
        await _delete_rows(db, run_ids[start : start + _BATCH_SIZE])
    # Prefect pickles the error of each failed run there.
    shutil.rmtree(Settings().folder("prefect") / "storage", ignore_errors=True)
    url = (await db.engine()).url
    if url.get_backend_name() == "sqlite":
        await run_in_threadpool(_vacuum_sqlite, str(url.database))
    return Response(status_code=204)


async def _wait_for_pending_events(db: PrefectDBInterface, run_ids: list[UUID]) -> None:
    """If any of the runs has only just changed, wait until Prefect has written its events."""
    async with db.session_context() as session:
        is_recent = db.FlowRun.updated > datetime.now(UTC) - timedelta(seconds=_SECONDS_TO_PERSIST)
        recent_ids = set(await session.scalars(select(db.FlowRun.id).where(is_recent)))
    if recent_ids.intersection(run_ids):
        await asyncio.sleep(_SECONDS_TO_PERSIST)


async def _delete_rows(db: PrefectDBInterface, run_ids: list[UUID]) -> None:
    """Delete runs with their events, logs, artifacts and task runs, in one transaction."""
    resources = [f"prefect.flow-run.{run_id}" for run_id in run_ids]
    events = select(db.EventResource.event_id).where(db.EventResource.resource_id.in_(resources))
    async with db.session_context(begin_transaction=True, with_for_update=True) as session:
        await session.execute(delete(db.Event).where(db.Event.id.in_(events)))
        await session.execute(delete(db.EventResource).where(db.EventResource.event_id.in_(events)))
        for table in (db.Log, db.Artifact, db.ArtifactCollection, db.TaskRun):
            await session.execute(delete(table).where(table.flow_run_id.in_(run_ids)))
        await session.execute(delete(db.FlowRun).where(db.FlowRun.id.in_(run_ids)))


def _vacuum_sqlite(database: str) -> None:
    """Rewrite a SQLite file and empty its write-ahead log, so that neither holds deleted rows."""
    with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as connection:
        connection.execute("VACUUM")
        is_blocked = True
        while is_blocked:  # A reader can block a checkpoint until it times out.
            is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()


ROUTES = [Route(DELETE_RUNS_PATH, require_password(_erase_runs), methods=["DELETE"])]
