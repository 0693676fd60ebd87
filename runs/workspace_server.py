"""Finding the workspace's own Prefect server, and having it run a validation suite."""

from ..workspace.processes import LOOPBACK, Daemon
from ..workspace.settings import Settings


def server_daemon(settings: Settings) -> Daemon:
    return Daemon(settings.home / "prefect", "server")


def server_url(settings: Settings) -> str | None:
    daemon = server_daemon(settings)
    return f"http://{LOOPBACK}:{(daemon.folder / 'port').read_text()}" if daemon.process() else None
