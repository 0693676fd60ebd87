"""Handing work to the `cpu` and `gpu` work pools."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.objects import FlowRun, WorkerStatus
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled
from pydantic_core import to_jsonable_python

from ..core.errors import UserError
from ..core.machine import gpu_pool_in_use
from ..core.progress import log
from ..core.settings import Settings

Pool = Literal["cpu", "gpu"]
_POLL_SECONDS = 1
_TRIES = 3


def workers(pool: Pool) -> list[bool]:
    """For each worker that ever joined the pool, whether it is online."""
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            return []
        return [
            worker.status == WorkerStatus.ONLINE
            for worker in client.read_workers_for_work_pool(pool)
        ]


@contextmanager
def gpu_pool_if_any() -> Iterator[None]:
    """GPU work goes to the pool while it has a worker, or always on a server shared by machines."""
    settings = Settings()
    in_use = settings.pool != "gpu" and (bool(settings.prefect_url) or any(workers("gpu")))
    token = gpu_pool_in_use.set(in_use)
    try:
        yield
    finally:
        gpu_pool_in_use.reset(token)


def submit(flow: str, pool: Pool, parameters: dict[str, Any]) -> FlowRun:
    with get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(f"{flow}/{pool}")
        except ObjectNotFound:
            raise UserError(
                "The work pools are not set up. Start `affectbench worker` first."
            ) from None
        return client.create_flow_run_from_deployment(
            deployment.id, parameters=to_jsonable_python(parameters), tags=["handed-over"]
        )


def withdraw(runs: list[FlowRun]) -> None:
    """Cancels those that no worker has taken."""
    with get_client(sync_client=True) as client:
        for run in runs:
            if (state := client.read_flow_run(run.id).state) and state.is_scheduled():
                client.set_flow_run_state(run.id, Cancelled(message="No longer needed."))


def on_gpu_pool(flow: str, parameters: dict[str, Any], what: str) -> UUID:
    """Has a GPU worker run a flow, and waits. Returns the id of that run."""
    for _ in range(_TRIES):
        run = submit(flow, "gpu", parameters)
        if any(workers("gpu")):
            log.info("%s is queued for the gpu pool", what)
        else:
            log.warning(
                "%s is waiting for a GPU worker. Start one: affectbench worker --pool gpu", what
            )
        try:
            with get_client(sync_client=True) as client:
                while not ((state := client.read_flow_run(run.id).state) and state.is_final()):
                    time.sleep(_POLL_SECONDS)
        except BaseException:
            withdraw([run])
            raise
        if state.is_completed():
            return run.id
        if not state.is_crashed():
            said = (state.message or str(state.name)).removeprefix(
                "Flow run encountered an exception: "
            )
            raise UserError(f"On the gpu pool: {said}")
    raise UserError(f"{what} crashed {_TRIES} times on the gpu pool.")
