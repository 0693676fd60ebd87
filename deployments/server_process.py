"""The process of the Prefect server: Prefect's API and UI, with our own routes beside them.

Usage: python -m affectbench.deployments.server_process WORKSPACE PORT
"""

import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from ..workspace.garbage_collection import resume_collection, suspend_collection
from ..workspace.processes import LOOPBACK
from ..workspace.settings import Settings
from .server import PrefectServer

_IDLE_SECONDS = 600


def serve(host: str, port: int, is_shared: bool) -> None:
    """Run the server until it is stopped.

    Args:
        host: The address to listen on.
        port: The port to listen on.
        is_shared: Whether it serves several machines. A workspace's own server differs in two ways:
            it also runs validation suites, and it ends once nothing has used it for ten minutes.
    """
    suspend_collection()
    configuration = uvicorn.Config(
        _create_app(is_shared),
        host=host,
        port=port,
        log_level="warning",
        timeout_graceful_shutdown=3,
        timeout_keep_alive=60,
    )
    http_server = uvicorn.Server(configuration)
    if not is_shared:
        threading.Thread(target=_exit_when_idle, args=[http_server], daemon=True).start()
    resume_collection()
    http_server.run()


def _create_app(is_shared: bool) -> Starlette:
    """Mount Prefect's app behind our routes. The slow imports are here, while collection is off."""
    from prefect.server.api.server import create_app

    from ..web import authentication, file_routes
    from ..web.researcher import routes as researcher
    from . import run_deletion, validation_service
    from .sqlite_retries import with_sqlite_retries

    prefect_app: Any = create_app(final=True)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with prefect_app.router.lifespan_context(prefect_app):
            if not is_shared:
                validation_service.start_loading()  # Any earlier, it would hold up the start.
            yield

    routes = [*authentication.ROUTES, *researcher.ROUTES, *file_routes.ROUTES, *run_deletion.ROUTES]
    if not is_shared:  # Workers validate for themselves, so as not to queue at one server.
        routes += validation_service.ROUTES
    return Starlette(
        routes=[*routes, Mount("", with_sqlite_retries(prefect_app))], lifespan=lifespan
    )


def _exit_when_idle(http_server: uvicorn.Server) -> None:
    """Stop the server once it has been idle for long enough, or its workspace has been removed."""
    server = PrefectServer(Settings())
    last_used_at = time.monotonic()
    while server.folder.exists():
        with server.settings.lock("prefect"):
            if server.is_in_use():
                last_used_at = time.monotonic()
            elif time.monotonic() - last_used_at > _IDLE_SECONDS:
                http_server.should_exit = True
                # The lock is held until this process ends, so no command finds a dying server.
                threading.Event().wait()
        time.sleep(2)
    http_server.should_exit = True


if __name__ == "__main__":
    # The first argument only names the workspace in process listings.
    serve(LOOPBACK, int(sys.argv[2]), is_shared=False)
