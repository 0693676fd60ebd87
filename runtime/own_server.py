"""Finding the workspace's own Prefect server, and having it run a validation suite."""

import json
from base64 import b64encode
from http.client import HTTPException
from urllib.request import ProxyHandler, Request, build_opener

from ..core.gates import Check, Suite
from .prefect_settings import login
from .processes import LOOPBACK, Daemon
from .settings import Settings

GATES_PATH = "/affectbench/gates"
_SECONDS_TO_VALIDATE = 60


def server_daemon(settings: Settings) -> Daemon:
    return Daemon(settings.home / "prefect", "server")


def server_url(settings: Settings) -> str | None:
    daemon = server_daemon(settings)
    return f"http://{LOOPBACK}:{(daemon.folder / 'port').read_text()}" if daemon.process() else None


def run_on_server(suite: Suite, settings: Settings) -> list[Check] | None:
    """Runs it in the workspace's Postgres. None if no server runs, or if it gives no result."""
    if not (url := server_url(settings)):
        return None
    headers = {"Authorization": f"Basic {b64encode(login(settings).encode()).decode()}"}
    request = Request(url + GATES_PATH, suite.model_dump_json().encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=_SECONDS_TO_VALIDATE) as answer:
            return list(map(Check.model_validate, json.load(answer)))
    except (OSError, HTTPException):
        return None
