"""Making a Prefect flow, with its parameters and its form, out of a function of a request."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

import prefect
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from ..core.errors import UserError, suggest_choices
from ..core.flow_registry import FLOWS, FlowEntry, flow_with_option
from ..core.options import as_flag, current_spelling, options_spelled, plain_value
from ..core.requests import Request, describe_faults
from ..workspace.settings import Settings
from .decorators import call_and_reraise_stop, cancel_on_stop
from .llm_session import LlmSession, SharedSession
from .run import Run, recorded_run
from .stopping import stoppable

Result = TypeVar("Result")
_PREFECT_KEYWORDS = ("return_state", "wait_for")


class RequestFlow(prefect.Flow[..., Result], Generic[Result]):
    """A Prefect flow whose parameters are the fields of a request, and `session`."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Run the flow. Ctrl-C and `affectbench down` cancel it."""
        known = [*inspect.signature(self.fn).parameters, *_PREFECT_KEYWORDS]
        for name in options:
            if name not in known:
                advice = suggest_choices(name, known)
                raise UserError(f"{self.name} has no parameter {name}. {advice}")
        with stoppable():
            return call_and_reraise_stop(super().__call__, *arguments, **options)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Return the parameters as JSON. Prefect's own method imports all of FastAPI for that."""
        return {name: _as_json(value) for name, value in parameters.items()}

    def validate_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Validate the parameters through the request model, and name faults as the form does."""
        fields = {name: value for name, value in parameters.items() if name != "session"}
        if Settings().pool:
            fields = {name: _as_typed_in_a_form(value) for name, value in fields.items()}
        model = FLOWS[self.name].request_model()
        try:
            request = model.model_validate(fields)
        except ValidationError as error:
            raise UserError(describe_faults(error, _quoted_path, model.options())) from None
        return dict(request) | {"session": parameters.get("session")}


def flow(
    name: str, run_name: str | Callable[[], str]
) -> Callable[[Callable[[Any, Run], Result]], RequestFlow[Result]]:
    """Make a function of a request and a run into a Prefect flow, whose runs are recorded.

    Args:
        name: The flow's entry in `core/flow_registry.py`.
        run_name: The name of each run in the UI. It may name the request's fields in braces.
    """
    entry = FLOWS[name]
    model = entry.request_model()
    signature = _signature_of(model)

    def decorate(body: Callable[[Any, Run], Result]) -> RequestFlow[Result]:
        def run_flow(*arguments: Any, **keywords: Any) -> Result:
            fields = signature.bind(*arguments, **keywords).arguments
            session: LlmSession | None = fields.pop("session", None)
            request = model.model_validate(fields)
            with _form_spelling(model), recorded_run(request.llm_budget(), session) as run:
                return body(request, run)

        # Prefect reads a flow's form from its signature and docstring, and a deployment's entry
        # point from its module and name.
        vars(run_flow)["__signature__"] = signature
        run_flow.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        run_flow.__doc__ = _docstring_of(entry)
        run_flow.__module__ = "affectbench.flows"
        run_flow.__name__ = run_flow.__qualname__ = entry.function_name
        return RequestFlow(cancel_on_stop(run_flow), name=name, flow_run_name=run_name)

    return decorate


def _signature_of(model: type[Request]) -> inspect.Signature:
    by_position = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = []
    for name, field in model.model_fields.items():
        annotation: Any = field.annotation
        if field.metadata:
            annotation = Annotated[annotation, *field.metadata]
        default = inspect.Parameter.empty if field.is_required() else field.default
        parameters.append(
            inspect.Parameter(name, by_position, default=default, annotation=annotation)
        )
    # By keyword only, so that a new field does not move it.
    by_keyword = inspect.Parameter.KEYWORD_ONLY
    session = inspect.Parameter("session", by_keyword, default=None, annotation=SharedSession)
    return inspect.Signature([*parameters, session])


def _docstring_of(entry: FlowEntry) -> str:
    lines = [entry.summary, "", "Args:"]
    for name, field in entry.request_model().model_fields.items():
        lines.append(f"    {name}: {' '.join((field.description or '').split())}")
    return "\n".join(lines)


def _form_spelling(model: type[Request]) -> Any:
    """In a run that a worker started, make messages name the form's fields, and not flags."""
    is_outermost_flow = current_spelling() is as_flag
    if Settings().pool and is_outermost_flow:
        return options_spelled(partial(as_form_field, model))
    return nullcontext()


def as_form_field(model: type[Request], name: str, value: object) -> str:
    """Spell an option as the field of a flow's form, or of another flow's if this one lacks it."""
    owner = None if name in model.options() else flow_with_option(name)
    known = (owner.request_model() if owner else model).options().get(name)
    spelled = _quoted_path([known.group, name] if known and known.group else [name])
    if value is not None:
        spelled += f" = {plain_value(value)}"
    return f"{spelled} (in the form of {owner.name})" if owner else spelled


def _quoted_path(path: list[str]) -> str:
    return f'"{".".join(path)}"' if path else ""


def _as_typed_in_a_form(value: Any) -> Any:
    """Strip a text box's value, which may end with Enter. An emptied box means None."""
    return (value.strip() or None) if isinstance(value, str) else value


def _as_json(value: Any) -> Any:
    try:
        return to_jsonable_python(value)
    except ValueError:
        return f"<{type(value).__name__}>"
