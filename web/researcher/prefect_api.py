"""Starting deployments and reading their runs, through the Prefect server's own API."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote
from uuid import UUID

from ...core.errors import UserError
from ...core.flow_registry import FLOWS
from ...core.requests import Request
from ...runs.prefect_records import server_client

Record = dict[str, Any]
_SEARCHED_RUNS = 100


def _call(path: str, body: Record | None = None, missing: str = "") -> Any:
    with server_client() as client:
        response = client.request("GET" if body is None else "POST", f"/api/{path}", json=body)
    if response.status_code == 404 and missing:
        raise UserError(missing)
    return response.raise_for_status().json()


def start_deployment(flow: str, request: Request) -> UUID:
    """Start a flow's deployment, and return the run's id."""
    missing = "The deployments are not set up. Run `affectbench up`, or start a worker."
    deployment = _call(f"deployments/name/{flow}/{quote(FLOWS[flow].title)}", missing=missing)
    # Every field is sent, so that no value that was saved in the deployment's form applies. Only a
    # saved budget does.
    body = {
        "parameters": request.model_dump(mode="json", exclude={"budget"}),
        "name": flow,
        "enforce_parameter_schema": False,
    }
    return UUID(_call(f"deployments/{deployment['id']}/create_flow_run", body)["id"])


def read_run(run_id: UUID) -> Record:
    """Return Prefect's record of a run."""
    return _call(f"flow_runs/{run_id}", missing="There is no such run. It may have been deleted.")


def artifacts_of(run_id: UUID) -> list[Record]:
    """Return a run's progress bars and its summary, the latest first."""
    of_run = {"flow_run_id": {"any_": [str(run_id)]}}
    return _call("artifacts/filter", {"artifacts": of_run, "sort": "CREATED_DESC"})


def latest_task(run_id: UUID) -> str | None:
    """Return the name of the task that a run started last, or None."""
    of_run = {"flow_run_id": {"any_": [str(run_id)]}}
    body = {"task_runs": of_run, "sort": "EXPECTED_START_TIME_DESC", "limit": 1}
    return next((task["name"] for task in _call("task_runs/filter", body)), None)


def recent_runs(corpus: str) -> list[Record]:
    """Return those of the latest runs that were given this corpus, the latest first."""
    is_due = {"expected_start_time": {"before_": datetime.now(UTC).isoformat()}}
    body = {"flow_runs": is_due, "sort": "EXPECTED_START_TIME_DESC", "limit": _SEARCHED_RUNS}

    def has_corpus(parameters: Record) -> bool:
        names = [parameters.get("corpus"), parameters.get("name"), parameters.get("corpora")]
        return corpus in names or [corpus] in names

    return [run for run in _call("flow_runs/filter", body) if has_corpus(run["parameters"])]


def has_worker() -> bool:
    """Return whether a worker of the pool `cpu` is online."""
    workers = _call("work_pools/cpu/workers/filter", {})
    return any(worker["status"] == "ONLINE" for worker in workers)
