"""Removing runs from Prefect's database for good. Its own API leaves their events and free pages."""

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

from ..runs.prefect_records import FORGET_PATH
from ..workspace.settings import Settings
from .file_pages import behind_password

_AT_A_TIME = 200
_SECONDS_TO_PERSIST = 6  # Prefect holds events in memory for five.


async def _forget(request: Request) -> Response:
    run_ids, db = list(map(UUID, await request.json())), provide_database_interface()
    async with db.session_context() as session:
        recent = db.FlowRun.updated > datetime.now(UTC) - timedelta(seconds=_SECONDS_TO_PERSIST)
        is_fresh = {*await session.scalars(select(db.FlowRun.id).where(recent))} & {*run_ids}
    await asyncio.sleep(_SECONDS_TO_PERSIST if is_fresh else 0)
    for at in range(0, len(run_ids), _AT_A_TIME):
        await _delete_runs(db, run_ids[at : at + _AT_A_TIME])
    # Prefect pickles the error of each failed run there.
    shutil.rmtree(Settings().folder("prefect") / "storage", ignore_errors=True)
    url = (await db.engine()).url
    if url.get_backend_name() == "sqlite":
        await run_in_threadpool(_rewrite, str(url.database))
    return Response(status_code=204)


async def _delete_runs(db: PrefectDBInterface, run_ids: list[UUID]) -> None:
    names = [f"prefect.flow-run.{each}" for each in run_ids]
    events = select(db.EventResource.event_id).where(db.EventResource.resource_id.in_(names))
    async with db.session_context(begin_transaction=True, with_for_update=True) as session:
        await session.execute(delete(db.Event).where(db.Event.id.in_(events)))
        await session.execute(delete(db.EventResource).where(db.EventResource.event_id.in_(events)))
        for table in (db.Log, db.Artifact, db.ArtifactCollection, db.TaskRun):
            await session.execute(delete(table).where(table.flow_run_id.in_(run_ids)))
        await session.execute(delete(db.FlowRun).where(db.FlowRun.id.in_(run_ids)))


def _rewrite(database: str) -> None:
    with closing(sqlite3.connect(database, timeout=600, isolation_level=None)) as connection:
        connection.execute("VACUUM")
        while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            pass  # It has waited for a reader in vain.


ROUTES = [Route(FORGET_PATH, behind_password(_forget), methods=["DELETE"])]
