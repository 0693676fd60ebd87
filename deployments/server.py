"""The workspace's Prefect server, started on demand and shared by all of its commands."""

import fcntl
import os
import sys
import time
from functools import cache
from pathlib import Path

from ..core.errors import UserError
from ..runs.prefect_settings import (
    login,
    prefect_environment,
    server_daemon,
    server_url,
    use_prefect_environment,
)
from ..workspace.processes import LOOPBACK, answers_http, free_port
from ..workspace.progress import log
from ..workspace.settings import Settings

_START_SECONDS = 300


@cache
def _descriptor_kept_open(path: Path) -> int:
    return os.open(path, os.O_CREAT, 0o600)


class PrefectServer:
    """The workspace's Prefect server, which runs as a background process and listens on loopback.

    Attributes:
        clients_lock: A file on which each process that uses the server holds a shared lock.
        keep_running: A file that keeps the server running while it is idle. `affectbench up`
            creates it.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.daemon = server_daemon(settings)
        self.folder = self.daemon.folder
        self.clients_lock = self.folder / "users"
        self.keep_running = self.folder / "keep-running"

    def url(self) -> str | None:
        """Return the URL of the UI, or None if the server is stopped."""
        return server_url(self.settings)

    def start(self) -> str:
        """Start the server if need be, keep it running while this process lives, and return its URL."""
        self.settings.folder("prefect")
        with self.settings.lock("prefect"):
            # Unlike a heartbeat, a lock holds while the process is suspended or the laptop is closed.
            fcntl.flock(_descriptor_kept_open(self.clients_lock), fcntl.LOCK_SH)
            if not self.daemon.process():
                log.info("Starting the Prefect server")
                port = free_port(self.folder / "port")
                module = f"{__package__}.server_process"
                command = [sys.executable, "-m", module, str(self.settings.home), str(port)]
                self.daemon.start(command, self.environment(f"http://{LOOPBACK}:{port}"))
            return self._wait_until_healthy()

    def is_in_use(self) -> bool:
        """Return whether the server must keep running. Call it under the lock that `start` takes."""
        with self.clients_lock.open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return self.keep_running.exists()

    def environment(self, url: str) -> dict[str, str]:
        """Return the whole environment for a process that runs or uses the server at `url`.

        It leaves out the user's own Prefect settings, which are meant for another server.
        """
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")
        }
        if "corpus_dir" in self.settings.model_fields_set:
            # It is made absolute, because workers have another working directory.
            inherited["AFFECTBENCH_CORPUS_DIR"] = str(self.settings.corpus_dir)
        unproxied_hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        overrides = {
            "AFFECTBENCH_HOME": str(self.settings.home),
            "PREFECT_API_URL": f"{url}/api",
            "PREFECT_SERVER_UI_API_URL": "/api",
            "no_proxy": f"{unproxied_hosts},{LOOPBACK}" if unproxied_hosts else LOOPBACK,
        }
        return inherited | prefect_environment(self.settings) | overrides

    def _wait_until_healthy(self) -> str:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            url = self.url()
            if not url:
                break  # The process has died.
            if answers_http(f"{url}/api/health"):
                return url
            time.sleep(0.1)
        raise UserError(f"The Prefect server did not start. See {self.daemon.log}.")

    def stop(self) -> bool:
        """Stop the server, and return whether it was running."""
        self.keep_running.unlink(missing_ok=True)
        return self.daemon.stop()


def connect(extra_environment: dict[str, str] | None = None) -> None:
    """Point this process at the server in `AFFECTBENCH_PREFECT_URL`, or start the workspace's own."""
    settings = Settings()
    server = PrefectServer(settings)
    url = settings.prefect_url
    if url:
        _check_login(url, login(settings))
    else:
        url = server.start()
    use_prefect_environment(server.environment(url) | (extra_environment or {}), replace=True)


def connect_quietly() -> None:
    """Connect, and keep Prefect's own log off the terminal. It still reaches the UI."""
    loggers = ("HANDLERS_CONSOLE", "INTERNAL", "HANDLERS_DEBUG")
    connect({f"PREFECT_LOGGING_{name}_LEVEL": "CRITICAL" for name in loggers})


def _check_login(url: str, credentials: str) -> None:
    """Raise `UserError` if no server answers at the URL, or if it refuses `USER:PASSWORD`."""
    import httpx

    user, _, password = credentials.partition(":")
    try:
        response = httpx.get(f"{url}/api/admin/version", auth=(user, password), timeout=30)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UserError(f"No Prefect server answers at AFFECTBENCH_PREFECT_URL: {error}") from None
    if response.status_code == 401:
        raise UserError(
            "The Prefect server refused the password. Set AFFECTBENCH_PREFECT_PASSWORD."
        )
