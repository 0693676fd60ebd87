"""The command of each flow, made from its request model."""

import inspect
import sys
from typing import Any

import typer
from typer.main import get_command

from ..core.errors import UserError, WouldDetachLabels
from ..core.flow_registry import FlowEntry
from ..core.requests import Request
from ..workspace.addresses import check_addresses
from ..workspace.settings import user_path
from .common import connect_prefect, is_confirmed
from .parameters import command_options, given_options, parameter_of


def build_command(entry: FlowEntry) -> Any:
    """Return the flow's command, with a parameter for each option of its request."""
    model = entry.request_model()

    def command(**arguments: Any) -> None:
        run_flow(entry, given_options(model, arguments))

    parameters = [parameter_of(*each) for each in command_options(model).items()]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(entry.command_name, help=entry.summary)(command)
    return get_command(app)


def run_flow(entry: FlowEntry, options: dict[str, Any]) -> None:
    """Validate the options, run the flow and print its result."""
    request = _checked_request(entry, options)
    budget = request.llm_budget()
    connect_prefect()
    # These load Prefect, which reads the server's address once.
    from .. import flows
    from ..runs.llm_session import llm_session
    from .results import print_result, printing_partial_results

    flow = getattr(flows, entry.function_name)
    with llm_session(budget) as session, printing_partial_results():
        try:
            result = flow(**dict(request), session=session)
        except WouldDetachLabels as refusal:
            # A script's input is not an answer, and may never end.
            can_ask = "detach_labels" in request.options() and sys.stdin.isatty()
            if not can_ask or not is_confirmed(f"{refusal.loss}\nStore it?"):
                raise
            result = flow(**dict(request) | {"detach_labels": True}, session=session)
        print_result(request, result)
    if budget.dry_run:
        print(f"Still to do: {session.usage}.")


def _checked_request(entry: FlowEntry, options: dict[str, Any]) -> Request:
    """Make the request. Paths and names are checked too, so that a typo need not wait for a server."""
    check_addresses(options)
    if entry.name == "ingest":
        from ..corpora.references import ingest_request

        sources = options.pop("corpus", [])
        return ingest_request(sources, options)
    if entry.name == "predict":
        from ..corpora.references import names_a_corpus

        if not options.keys() & {"output", "to_table"}:
            raise UserError("Say where the predictions go, with --output or --to-table.")
        if names_a_corpus(options["file"]):
            return entry.request_model().from_options(options)
    if "file" in options:
        options = options | _absolute_paths(options)
    request = entry.request_model().from_options(options)
    if entry.name == "benchmark":
        from ..models.registry import detector_spec, is_built_in_or_path

        for reference in filter(is_built_in_or_path, options.get("detectors", ())):
            detector_spec(reference)
    return request


def _absolute_paths(options: dict[str, Any]) -> dict[str, str]:
    """Return the paths of the input file and of its format as another process can find them."""
    from ..core.specs import is_spec_file
    from ..workspace.files import absolute_reference

    file = options["file"]
    may_be_missing = options.get("only_new") or "://" in file or "*" in file
    if not may_be_missing and not user_path(file).is_file():
        raise UserError(f"There is no file {absolute_reference(file)}.")
    paths = {"file": absolute_reference(file)}
    if is_spec_file(options.get("format", "")):
        paths["format"] = absolute_reference(options["format"])
    return paths
