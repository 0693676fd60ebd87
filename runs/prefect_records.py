"""What Prefect has recorded of runs, which may quote users' texts."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import httpx
from prefect.settings import get_current_settings

from ..core.errors import UserError
from ..workspace.settings import Settings
from .prefect_settings import login

FORGET_PATH = "/affectbench/runs"
_PAGE = 200


def _server() -> httpx.Client:
    url = str(get_current_settings().api.url).removesuffix("/api")
    user, _, password = login(Settings()).partition(":")
    return httpx.Client(base_url=url, auth=(user, password), timeout=1200)


def _all(server: httpx.Client, kind: str, sort: str) -> Iterator[dict[str, Any]]:
    for offset in count(0, _PAGE):
        wanted = {"offset": offset, "limit": _PAGE, "sort": sort}
        page = server.post(f"/api/{kind}/filter", json=wanted).raise_for_status().json()
        yield from page
        if len(page) < _PAGE:
            return


def recorded_runs() -> dict[str, dict[str, Any]]:
    """By id, each run that has started: its parameters, and its messages, logs and artifacts."""
    said = defaultdict(list)
    with _server() as server:
        for line in _all(server, "logs", "TIMESTAMP_ASC"):
            said[line["flow_run_id"]].append(line["message"])
        for artifact in _all(server, "artifacts", "ID_DESC"):
            data = artifact["data"]
            content = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            said[artifact["flow_run_id"]] += [artifact["description"] or "", content]
        return {
            run["id"]: {
                "parameters": run["parameters"],
                "said": [run["name"], run["state"]["message"] or "", *said[run["id"]]],
            }
            for run in _all(server, "flow_runs", "ID_DESC")
            if run["state"] and run["state"]["type"] not in ("SCHEDULED", "PENDING")
        }


def forget_runs(run_ids: list[str]) -> None:
    with _server() as server:
        answer = server.request("DELETE", FORGET_PATH, json=run_ids)
    if answer.status_code != 204:
        raise UserError(
            "The Prefect server did not remove its records. Start it anew with this release "
            "(`affectbench down`, or `affectbench server`), and run this command again."
        )
