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
_POLL_SECONDS = 1
_SUBJECTS = ("corpus", "study")


def internal_name(pool: str) -> str:
    """Of a deployment that only other runs start. It sorts after the numbered ones."""
    return f"Used by other runs ({pool})"


def online_workers(pool: Pool) -> int:
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            return 0
        workers = client.read_workers_for_work_pool(pool)
        return sum(worker.status == WorkerStatus.ONLINE for worker in workers)


def has_gpu_pool() -> bool:
    """GPU work goes to the pool while it has a worker, or always on a server shared by machines."""
    settings = Settings()
    return settings.pool != "gpu" and bool(settings.prefect_url or online_workers("gpu"))


def wait_for_gpu_worker() -> None:
    """Meanwhile the run's name says so, in every list of the UI."""
    context = FlowRunContext.get()
    run = context and context.flow_run
    assert run
    with get_client(sync_client=True) as client:
        client.set_flow_run_name(run.id, f"{run.name} (waiting for a GPU worker)")
        try:
            while not online_workers("gpu"):
                time.sleep(_POLL_SECONDS)
        finally:
            client.set_flow_run_name(run.id, run.name)


def run_and_wait(flow: str, pool: Pool, parameters: dict[str, Any]) -> FlowRun:
    with _withdrawn_at_the_end() as tags:
        return _run(flow, pool, parameters, tags=tags, poll_interval=_POLL_SECONDS)


@contextmanager
def helped(flow: str, pool: Pool, parameters: dict[str, Any], helpers: int) -> Iterator[None]:
    """Other workers may join in while this block runs."""
    if helpers < 1:
        yield
        return
    with _withdrawn_at_the_end() as tags:
        for _ in range(helpers):
            _run(flow, pool, parameters, tags=tags, timeout=0, as_subflow=False)
        yield


def _run(flow: str, pool: Pool, parameters: dict[str, Any], **options: Any) -> Any:
    try:
        from prefect.deployments import run_deployment  # Slow to import, and seldom needed.

        return run_deployment(
            f"{flow}/{internal_name(pool)}", parameters=to_jsonable_python(parameters), **options
        )
    except ObjectNotFound:
        raise UserError(
            "The work pools are not set up. Start `affectbench worker` first."
        ) from None


@contextmanager
def _withdrawn_at_the_end() -> Iterator[list[str]]:
    """Yields the tags for some runs. Those that no worker has taken by the end are cancelled."""
    tags = [HANDED_OVER, f"order-{uuid4().hex[:12]}"]
    try:
        yield tags
    finally:
        with get_client(sync_client=True) as client:
            ours = FlowRunFilter(tags=FlowRunFilterTags(all_=tags))
            for run in client.read_flow_runs(flow_run_filter=ours):
                if run.state and run.state.is_scheduled():
                    client.set_flow_run_state(run.id, Cancelled(message="No longer needed."))


def is_scheduled(run_id: UUID) -> bool:
    """Also if someone has started by hand what a schedule of the same deployment starts."""
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        if not run.deployment_id or "auto-scheduled" in run.tags:
            return bool(run.deployment_id)
        deployment = client.read_deployment(run.deployment_id)
    subjects = {name: run.parameters[name] for name in _SUBJECTS if name in run.parameters}
    return any(
        subjects and subjects.items() <= (deployment.parameters | each.parameters).items()
        for each in deployment.schedules
    )
