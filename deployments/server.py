"""The workspace's Prefect server, started on demand and shared by all of its commands."""

import fcntl
import os
import sys
import time
from functools import cache
from pathlib import Path

from ..core.errors import UserError
from ..runs.prefect_settings import login, prefect_environment, use_prefect_environment
from ..runs.workspace_server import server_daemon, server_url
from ..workspace.processes import LOOPBACK, answers_http, free_port
from ..workspace.progress import log
from ..workspace.settings import Settings

_START_SECONDS = 300


@cache
def _kept_open(path: Path) -> int:
    return os.open(path, os.O_CREAT, 0o600)


class PrefectServer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.daemon = server_daemon(settings)
        self.folder = self.daemon.folder
        self.users = self.folder / "users"
        self.keep_running = self.folder / "keep-running"

    def url(self) -> str | None:
        """The address of the UI, if the server runs."""
        return server_url(self.settings)

    def start(self) -> str:
        self.settings.folder("prefect")
        with self.settings.lock("prefect"):
            # Held until this process ends, even if it is suspended or the laptop is closed.
            fcntl.flock(_kept_open(self.users), fcntl.LOCK_SH)
            if not self.daemon.process():
                log.info("Starting the Prefect server")
                port = free_port(self.folder / "port")
                module = f"{__package__}.server_process"
                command = [sys.executable, "-m", module, str(self.settings.home), str(port)]
                self.daemon.start(command, self.environment(f"http://{LOOPBACK}:{port}"))
            return self._wait_until_healthy()

    def is_in_use(self) -> bool:
        """Call it under the lock that `start` takes."""
        with self.users.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return self.keep_running.exists()

    def environment(self, url: str) -> dict[str, str]:
        """For processes that use this server. The user's own Prefect settings do not reach them."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        bypass = ",".join(
            filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK])
        )
        if "corpus_dir" in self.settings.model_fields_set:  # Workers have another working folder.
            inherited["AFFECTBENCH_CORPUS_DIR"] = str(self.settings.corpus_dir)
        ours = {
            "AFFECTBENCH_HOME": str(self.settings.home),
            "PREFECT_API_URL": f"{url}/api",
            "PREFECT_SERVER_UI_API_URL": "/api",
            "no_proxy": bypass,
        }
        return inherited | prefect_environment(self.settings) | ours

    def _wait_until_healthy(self) -> str:
        deadline = time.monotonic() + _START_SECONDS
        while (url := self.url()) and time.monotonic() < deadline:
            if answers_http(f"{url}/api/health"):
                return url
            time.sleep(0.1)
        raise UserError(f"The Prefect server did not start. See {self.daemon.log}.")

    def stop(self) -> bool:
        self.keep_running.unlink(missing_ok=True)
        return self.daemon.stop()


def connect(extra: dict[str, str] | None = None) -> None:
    """Sends this process's flow runs to the shared server, else to the workspace's own."""
    settings = Settings()
    server = PrefectServer(settings)
    if url := settings.prefect_url:
        _check_login(url, login(settings))
    else:
        url = server.start()
    use_prefect_environment(server.environment(url) | (extra or {}), replace=True)


def connect_quietly() -> None:
    """Prefect's log of each task goes to its UI. The user sees our notices and errors."""
    levels = ("HANDLERS_CONSOLE", "INTERNAL", "HANDLERS_DEBUG")
    connect({f"PREFECT_LOGGING_{name}_LEVEL": "CRITICAL" for name in levels})


def _check_login(url: str, given: str) -> None:
    import httpx

    try:
        answer = httpx.get(
            f"{url}/api/admin/version", auth=httpx.BasicAuth(*given.split(":", 1)), timeout=30
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(f"No Prefect server answers at AFFECTBENCH_PREFECT_URL: {error}") from None
    if answer.status_code == 401:
        raise UserError(
            "The Prefect server refused the password. Set AFFECTBENCH_PREFECT_PASSWORD."
        )
