"""The Prefect server's process. Unless `affectbench up` asked for it, it ends when left idle."""

import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from ..workspace.garbage_collection import put_off_collecting, resume_collecting
from ..workspace.processes import LOOPBACK
from ..workspace.settings import Settings
from .server import PrefectServer

IDLE_SECONDS = 600


def _end_when_idle(server: PrefectServer, running: uvicorn.Server) -> None:
    last_use = time.monotonic()
    while server.folder.exists():
        with server.settings.lock("prefect"):
            if server.is_in_use():
                last_use = time.monotonic()
            elif time.monotonic() - last_use > IDLE_SECONDS:
                running.should_exit = True
                # The lock is held until this process ends, so no command finds a dying server.
                threading.Event().wait()
        time.sleep(2)
    running.should_exit = True


def serve(host: str, port: int, until_idle: bool) -> None:
    put_off_collecting()
    from prefect.server.api.server import create_app

    from . import file_pages, run_deletion, validation_service
    from .sqlite_retries import patient

    prefect: Any = create_app(final=True)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with prefect.router.lifespan_context(prefect):
            if until_idle:
                validation_service.start_loading()  # Any earlier, it would hold up the start.
            yield

    own = validation_service.ROUTES if until_idle else []  # A shared server has no warehouse.
    routes = [*file_pages.ROUTES, *run_deletion.ROUTES, *own, Mount("", patient(prefect))]
    configuration = uvicorn.Config(
        Starlette(routes=routes, lifespan=lifespan),
        host=host,
        port=port,
        log_level="warning",
        timeout_graceful_shutdown=3,
        timeout_keep_alive=60,
    )
    running = uvicorn.Server(configuration)
    watched = [PrefectServer(Settings()), running]
    if until_idle:
        threading.Thread(target=_end_when_idle, args=watched, daemon=True).start()
    resume_collecting()
    running.run()


if __name__ == "__main__":
    # The first argument names the workspace in process listings.
    serve(LOOPBACK, int(sys.argv[2]), until_idle=True)
