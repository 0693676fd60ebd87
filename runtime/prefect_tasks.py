"""What all of our Prefect tasks share."""

from collections.abc import Callable
from typing import Any, TypeVar

import prefect
from prefect.cache_policies import NO_CACHE

F = TypeVar("F", bound=Callable[..., Any])


def task(run_name: str | Callable[..., str], **options: Any) -> Callable[[F], F]:
    """Postgres is the only cache. `run_name` is for the UI, and may name the task's parameters."""

    def decorate(function: F) -> Any:
        shared = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": run_name}
        return prefect.Task(function, **shared, **options)  # pyright: ignore[reportArgumentType]

    return decorate
