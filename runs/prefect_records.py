"""Reading and deleting Prefect's records of runs, which may quote users' texts."""

import json
import ssl
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

import httpx
from prefect.settings import get_current_settings

from ..core.errors import UserError
from ..workspace.settings import Settings
from .prefect_settings import login

DELETE_RUNS_PATH = "/affectbench/runs"
"""The route that `deployments/run_deletion.py` adds to the Prefect server."""
_PAGE_SIZE = 200


@cache
def _tls_context() -> ssl.SSLContext:
    """Return httpx's default context. Making one takes longer than a request on loopback."""
    return httpx.create_ssl_context()


def server_client() -> httpx.Client:
    """Return an HTTP client for the Prefect server, with its password."""
    url = str(get_current_settings().api.url).removesuffix("/api")
    user, _, password = login(Settings()).partition(":")
    return httpx.Client(base_url=url, auth=(user, password), timeout=1200, verify=_tls_context())


def _read_all(client: httpx.Client, resource: str, sort: str) -> Iterator[dict[str, Any]]:
    """Yield every record of one of the API's resources, fetching a page at a time."""
    for offset in count(0, _PAGE_SIZE):
        paging = {"offset": offset, "limit": _PAGE_SIZE, "sort": sort}
        page = client.post(f"/api/{resource}/filter", json=paging).raise_for_status().json()
        yield from page
        if len(page) < _PAGE_SIZE:
            return


def recorded_runs() -> dict[str, dict[str, Any]]:
    """Return the record of each run that has started, by id.

    A record has the run's parameters, and a list of its name, state message, logs and artifacts.
    """
    messages = defaultdict(list)
    records = {}
    with server_client() as client:
        for line in _read_all(client, "logs", "TIMESTAMP_ASC"):
            messages[line["flow_run_id"]].append(line["message"])
        for artifact in _read_all(client, "artifacts", "ID_DESC"):
            data = artifact["data"]
            content = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            messages[artifact["flow_run_id"]] += [artifact["description"] or "", content]
        for run in _read_all(client, "flow_runs", "ID_DESC"):
            state = run["state"]
            if state and state["type"] not in ("SCHEDULED", "PENDING"):
                records[run["id"]] = {
                    "parameters": run["parameters"],
                    "messages": [run["name"], state["message"] or "", *messages[run["id"]]],
                }
    return records


def delete_runs(run_ids: list[str]) -> None:
    """Have the Prefect server delete these runs, with their logs, artifacts and events."""
    with server_client() as client:
        response = client.request("DELETE", DELETE_RUNS_PATH, json=run_ids)
    if response.status_code != 204:
        raise UserError(
            "The Prefect server did not remove its records. Start it anew with this release "
            "(`affectbench down`, or `affectbench server`), and run this command again."
        )
