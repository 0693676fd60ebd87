"""Where the annotation page is served, and the links that lead there."""

import os
import sys
import time

from ...annotation.queries.links import IssuedLink
from ...core.errors import UserError
from ...workspace.processes import LOOPBACK, Daemon, answers_http, free_port
from ...workspace.settings import Settings

_START_SECONDS = 120


class AnnotationServer:
    """The workspace's annotation server, which runs in the background and listens on loopback."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.daemon = Daemon(settings.home / "annotation", "server")
        self._port_file = self.daemon.folder / "port"

    def url(self) -> str | None:
        """Return its address, or None if it is stopped."""
        return f"http://{LOOPBACK}:{self._port_file.read_text()}" if self.daemon.process() else None

    def start(self) -> str:
        """Start it if need be, on the port that it had before, and return its address."""
        self.settings.folder("annotation")
        with self.settings.lock("annotation"):
            if not self.daemon.process():
                port = free_port(self._port_file)
                home = str(self.settings.home)
                command = [sys.executable, "-m", f"{__package__}.server", home, str(port)]
                self.daemon.start(command, os.environ | {"AFFECTBENCH_HOME": home})
        deadline = time.monotonic() + _START_SECONDS
        while (url := self.url()) and time.monotonic() < deadline:
            if answers_http(url):
                return url
            time.sleep(0.05)
        raise UserError(f"The annotation server did not start. See {self.daemon.log}.")

    def stop(self) -> bool:
        """Stop it, and return whether it was running."""
        return self.daemon.stop()


def page_url() -> str:
    """Return the address in `AFFECTBENCH_ANNOTATION_URL`, or start the workspace's own server."""
    settings = Settings()
    return settings.annotation_url or AnnotationServer(settings).start()


def link_url(base_url: str, link: IssuedLink) -> str:
    """Return a link's URL. The token is in the fragment, which reaches no server's or proxy's log."""
    return f"{base_url}/#{link.token}"


def reach_note() -> str:
    """Return a sentence on who can open the links."""
    if Settings().annotation_url:
        return "The links work while `affectbench annotation-server` runs."
    return (
        "The links open only on this machine, until `affectbench down`; `affectbench up` serves them again. "
        "For other machines, see `affectbench annotation-server --help`."
    )
