"""The decorator of our Prefect tasks, and the handling of stops that tasks and flows share."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

import prefect
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled

from ..core.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])
STOPS = (KeyboardInterrupt, TerminationSignal)
_caught_stops: ContextVar[list[BaseException] | None] = ContextVar("caught_stops", default=None)


def cancel_on_stop(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap the body of a task or a flow, so that Ctrl-C or `down` leaves it Cancelled.

    Prefect records any signal as a crash. So the body catches the signal and returns Cancelled,
    and `call_and_reraise_stop` raises it again once Prefect has recorded that state.
    """

    @wraps(function)
    def body(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except STOPS as stop:
            caught = _caught_stops.get()
            if caught is None:
                raise  # A worker started this flow, and sets its state.
            caught.append(stop)
            return Cancelled(message="It was stopped.")

    return body


def call_and_reraise_stop(call: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Call a Prefect task or flow, and then raise any stop that `cancel_on_stop` has caught."""
    caught: list[BaseException] = []
    token = _caught_stops.set(caught)
    try:
        return call(*arguments, **options)
    finally:
        _caught_stops.reset(token)
        if caught:
            raise caught[0] from None


def task(run_name: str | Callable[..., str], **options: Any) -> Callable[[Function], Function]:
    """Make a function a Prefect task without Prefect's cache, since Postgres is the only cache.

    Args:
        run_name: The name of each run in the UI. It may name the task's parameters in braces.
        **options: Passed on to `prefect.Task`.
    """

    def decorate(function: Function) -> Any:
        shared = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": run_name}
        prefect_task = prefect.Task(cancel_on_stop(function), **shared, **options)  # pyright: ignore[reportArgumentType]

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            return call_and_reraise_stop(prefect_task, *arguments, **keywords)

        return call

    return decorate


def _without_traceback(record: logging.LogRecord) -> bool:
    """Log a user's mistake once, by its flow, and without a traceback."""
    error = record.exc_info[1] if record.exc_info else None
    if not isinstance(error, UserError):
        return True
    record.msg = str(error)
    record.args = ()
    record.exc_info = None
    return record.name == "prefect.flow_runs"


for logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(logger).addFilter(_without_traceback)
