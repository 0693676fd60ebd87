"""Recovering runs whose process was killed."""

from datetime import UTC, datetime, timedelta

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from ..workspace.progress import log
from .pools import HANDED_OVER
from .queries import runs

_MAX_RESTARTS = 3
_RESTART_TAG_PREFIX = "restart-"
_TIME_TO_START = timedelta(minutes=3)


def recover_dead_runs() -> None:
    """Mark each run whose process is gone as crashed, and restart it if a worker had started it.

    A run that was killed because someone cancelled it is marked as cancelled instead.
    """
    dead_run_ids = runs.claim_dead_runs()
    with get_client(sync_client=True) as client:
        _crash_runs_that_never_started(client)
        for run_id in dead_run_ids:
            try:
                run = client.read_flow_run(run_id)
            except ObjectNotFound:
                continue  # It belongs to another Prefect server.
            state = run.state
            if not state or state.is_completed() or state.is_failed():
                continue
            if state.is_cancelling():
                client.set_flow_run_state(run_id, Cancelled())
            if state.is_cancelling() or state.is_cancelled():
                runs.finish_run(run_id, "cancelled")
                continue
            if not state.is_crashed():
                client.set_flow_run_state(run_id, Crashed(message="Its process was killed."))
            _restart(client, run)


def _crash_runs_that_never_started(client: SyncPrefectClient) -> None:
    """End the runs whose worker stopped after taking them. No other worker would ever take one."""
    is_pending = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING"]}}})
    for run in client.read_flow_runs(flow_run_filter=is_pending):
        if run.state and datetime.now(UTC) - run.state.timestamp > _TIME_TO_START:
            message = "Its worker stopped before it began. Start it again."
            client.set_flow_run_state(run.id, Crashed(message=message))


def _restart(client: SyncPrefectClient, run: FlowRun) -> None:
    """Start a deployment's crashed run again, unless it has been restarted too often."""
    restarts = sum(tag.startswith(_RESTART_TAG_PREFIX) for tag in run.tags)
    # Work that was handed over is looked after by the run that handed it over.
    if not run.deployment_id or HANDED_OVER in run.tags or restarts >= _MAX_RESTARTS:
        return
    log.warning("Starting '%s' again, from where it was killed", run.name)
    tags = [*run.tags, f"{_RESTART_TAG_PREFIX}{restarts + 1}"]
    client.create_flow_run_from_deployment(run.deployment_id, parameters=run.parameters, tags=tags)
