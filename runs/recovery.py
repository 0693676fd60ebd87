"""Runs whose process was killed: marked as crashed and, if a worker had them, started again."""

from uuid import UUID

from prefect import get_client
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed

from ..workspace.progress import log
from .pools import HANDED_OVER

MOST_RESTARTS = 3
_RESTART = "restart-"


def recover(dead: list[UUID]) -> list[UUID]:
    """Returns those that were killed because someone cancelled them."""
    cancelled = []
    with get_client(sync_client=True) as client:
        for run_id in dead:
            try:
                run = client.read_flow_run(run_id)
            except ObjectNotFound:
                continue  # Another Prefect server's.
            if not (state := run.state) or state.is_completed() or state.is_failed():
                continue
            if state.is_cancelling():
                client.set_flow_run_state(run_id, Cancelled())
            if state.is_cancelling() or state.is_cancelled():
                cancelled.append(run_id)
                continue
            if not state.is_crashed():
                client.set_flow_run_state(run_id, Crashed(message="Its process was killed."))
            restarts = sum(tag.startswith(_RESTART) for tag in run.tags)
            # Work that was handed over is looked after by the run that handed it over.
            if run.deployment_id and HANDED_OVER not in run.tags and restarts < MOST_RESTARTS:
                log.warning("Starting '%s' again, from where it was killed", run.name)
                tags = [*run.tags, f"{_RESTART}{restarts + 1}"]
                client.create_flow_run_from_deployment(
                    run.deployment_id, parameters=run.parameters, tags=tags
                )
    return cancelled
