"""The Prefect server's process. Unless `affectbench up` asked for it, it ends when left idle."""

import sys
import threading
import time

import uvicorn

from ..core.processes import LOOPBACK
from ..core.settings import Settings
from .server import IDLE_SECONDS, PrefectServer


def _is_idle(server: PrefectServer) -> bool:
    return (
        not server.keep_running.exists()
        and time.time() - server.last_use.stat().st_mtime > IDLE_SECONDS
    )


def _end_when_idle(server: PrefectServer, running: uvicorn.Server) -> None:
    while server.folder.exists():
        if _is_idle(server):
            # The lock is held until this process ends, so no command finds a dying server.
            with server.settings.lock("prefect"):
                if _is_idle(server):
                    running.should_exit = True
                    threading.Event().wait()
        time.sleep(5)
    running.should_exit = True


def serve(host: str, port: int, until_idle: bool) -> None:
    from prefect.server.api.server import create_app

    configuration = uvicorn.Config(
        create_app(final=True),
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
    running.run()


if __name__ == "__main__":
    # The first argument names the workspace in process listings.
    serve(LOOPBACK, int(sys.argv[2]), until_idle=True)
