"""Handing work to the `cpu` and `gpu` work pools."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from uuid import UUID, uuid4

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterTags
from prefect.client.schemas.objects import FlowRun, WorkerStatus
from prefect.context import FlowRunContext
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled
from pydantic_core import to_jsonable_python

from ..core.errors import UserError
from ..workspace.settings import Settings

Pool = Literal["cpu", "gpu"]
HANDED_OVER = "handed-over"
"""The tag of a run that does work for another run."""
_POLL_SECONDS = 1
_SUBJECT_PARAMETERS = ("corpus", "study")
"""The parameters that say what a run works on."""


def internal_deployment_name(pool: str) -> str:
    """Return the name of a deployment that only other runs start. It sorts after the numbered ones."""
    return f"Used by other runs ({pool})"


def count_online_workers(pool: Pool) -> int:
    """Count the online workers of a pool. A pool that does not exist has none."""
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            return 0
        workers = client.read_workers_for_work_pool(pool)
        return sum(worker.status == WorkerStatus.ONLINE for worker in workers)


def has_gpu_pool() -> bool:
    """Return whether this process can hand GPU work to the `gpu` pool.

    It can while that pool has a worker, and always with a server that several machines share. A run
    that is itself in the `gpu` pool does its own work.
    """
    settings = Settings()
    return settings.pool != "gpu" and bool(settings.prefect_url or count_online_workers("gpu"))


def wait_for_gpu_worker() -> None:
    """Block until the `gpu` pool has a worker. Meanwhile, the run's name in the UI says so."""
    context = FlowRunContext.get()
    run = context and context.flow_run
    assert run
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(run.id, f"{run.name} (waiting for a GPU worker)")
        try:
            while not count_online_workers("gpu"):
                time.sleep(_POLL_SECONDS)
        finally:
            client.set_flow_run_name(run.id, run.name)


def run_and_wait(flow: str, pool: Pool, parameters: dict[str, Any]) -> FlowRun:
    """Run an internal flow in a pool, and return its run once that has ended."""
    with _cancelling_unclaimed_runs() as tags:
        return _run_deployment(flow, pool, parameters, tags=tags, poll_interval=_POLL_SECONDS)


@contextmanager
def offer_runs(flow: str, pool: Pool, parameters: dict[str, Any], count: int) -> Iterator[None]:
    """Offer `count` runs of an internal flow to a pool during the block, without waiting for them."""
    if count < 1:
        yield
        return
    with _cancelling_unclaimed_runs() as tags:
        for _ in range(count):
            _run_deployment(flow, pool, parameters, tags=tags, timeout=0, as_subflow=False)
        yield


def _run_deployment(flow: str, pool: Pool, parameters: dict[str, Any], **options: Any) -> Any:
    from prefect.deployments import run_deployment  # Slow to import, and seldom needed.

    try:
        return run_deployment(
            f"{flow}/{internal_deployment_name(pool)}",
            parameters=to_jsonable_python(parameters),
            **options,
        )
    except ObjectNotFound:
        raise UserError(
            "The work pools are not set up. Start `affectbench worker` first."
        ) from None


@contextmanager
def _cancelling_unclaimed_runs() -> Iterator[list[str]]:
    """Yield tags for new runs. At the end, cancel the tagged runs that no worker has taken."""
    tags = [HANDED_OVER, f"order-{uuid4().hex[:12]}"]
    try:
        yield tags
    finally:
        with get_client(sync_client=True) as client:
            has_tags = FlowRunFilter(tags=FlowRunFilterTags(all_=tags))
            for run in client.read_flow_runs(flow_run_filter=has_tags):
                if run.state and run.state.is_scheduled():
                    client.set_flow_run_state(run.id, Cancelled(message="No longer needed."))


def is_scheduled(run_id: UUID) -> bool:
    """Return whether a run belongs to a schedule.

    A run that someone started by hand counts too, if a schedule of its deployment works on the same
    corpus or study.
    """
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        if not run.deployment_id:
            return False
        if "auto-scheduled" in run.tags:
            return True
        deployment = client.read_deployment(run.deployment_id)
    subject = {name: run.parameters[name] for name in _SUBJECT_PARAMETERS if name in run.parameters}
    if not subject:
        return False
    return any(
        subject.items() <= (deployment.parameters | schedule.parameters).items()
        for schedule in deployment.schedules
    )
