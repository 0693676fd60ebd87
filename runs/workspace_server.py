"""Finding the workspace's own Prefect server."""

from ..workspace.processes import LOOPBACK, Daemon
from ..workspace.settings import Settings


def server_daemon(settings: Settings) -> Daemon:
    """Return the background process of the workspace's own Prefect server."""
    return Daemon(settings.home / "prefect", "server")


def server_url(settings: Settings) -> str | None:
    """Return the URL of the workspace's own Prefect server, or None if it is stopped."""
    daemon = server_daemon(settings)
    if not daemon.process():
        return None
    port = (daemon.folder / "port").read_text()
    return f"http://{LOOPBACK}:{port}"
