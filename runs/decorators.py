"""What all of our Prefect flows and tasks share: plain messages, and a stop that is no crash."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import prefect
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ParameterTypeError, TerminationSignal
from prefect.states import Cancelled
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from ..core.errors import UserError
from ..workspace.progress import log
from ..workspace.settings import Settings
from .form_words import as_typed_in_a_form, faults_of_a_form, in_form_words
from .stopping import stoppable

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")
STOPS = (KeyboardInterrupt, TerminationSignal)
_stops: ContextVar[list[BaseException] | None] = ContextVar("stops", default=None)


def _inside(function: Callable[..., Any]) -> Callable[..., Any]:
    """Prefect calls any signal a crash. So the function returns Cancelled, and `_outside` raises it."""

    @wraps(function)
    def run(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except UserError as error:
            error.args = (in_form_words(str(error)),)
            raise
        except STOPS as stop:
            if (stops := _stops.get()) is None:
                raise  # A worker started this flow, and sees to its state.
            stops.append(stop)
            return Cancelled(message="It was stopped.")

    return run


def _outside(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    token = _stops.set(stops := [])
    try:
        return call(*arguments, **options)
    finally:
        _stops.reset(token)
        if stops:
            raise stops[0] from None


def task(run_name: str | Callable[..., str], **options: Any) -> Callable[[F], F]:
    """Postgres is the only cache. `run_name` is for the UI, and may name the task's parameters."""

    def decorate(function: F) -> Any:
        shared = {"cache_policy": NO_CACHE, "persist_result": False, "task_run_name": run_name}
        made = prefect.Task(_inside(function), **shared, **options)  # pyright: ignore[reportArgumentType]
        return wraps(function)(lambda *given, **named: _outside(made, *given, **named))

    return decorate


def _as_json(value: Any) -> Any:
    try:
        return to_jsonable_python(value)
    except ValueError:
        return f"<{type(value).__name__}>"


class _Flow(prefect.Flow[P, R]):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        with stoppable():
            return _outside(super().__call__, *arguments, **options)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Prefect's own way imports all of FastAPI."""
        return {name: _as_json(value) for name, value in parameters.items()}

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        if Settings().pool:
            parameters = as_typed_in_a_form(parameters)
        try:
            return super().validate_parameters(parameters)
        except ParameterTypeError as error:
            if not isinstance(cause := error.__context__, ValidationError):
                raise
            raise UserError(faults_of_a_form(cause)) from None


def flow(
    name: str, run_name: str | Callable[[], str]
) -> Callable[[Callable[P, R]], prefect.Flow[P, R]]:
    return lambda function: _Flow(_inside(function), name=name, flow_run_name=run_name)


def _without_traceback(record: logging.LogRecord) -> bool:
    """A user's mistake is told once, by its flow."""
    if not record.exc_info or not isinstance(error := record.exc_info[1], UserError):
        return True
    record.msg, record.args, record.exc_info = str(error), (), None
    return record.name == "prefect.flow_runs"


def _reworded(record: logging.LogRecord) -> bool:
    record.msg, record.args = in_form_words(record.getMessage()), ()
    return True


log.addFilter(_reworded)
for logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(logger).addFilter(_without_traceback)
