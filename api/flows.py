"""The flows as functions for a notebook or a script. Each call starts the servers that it needs.

A function's keyword arguments are the options of its flow's request model.
"""

import logging
import textwrap
import threading
from collections.abc import Callable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from .. import flows
from ..benchmarking.request import DEFAULT_DETECTORS
from ..core.errors import UserError
from ..core.flow_registry import FLOWS
from ..core.requests import Request
from ..corpora.references import ingest_request
from ..deployments.server import connect_quietly
from ..runs.stopping import flush_to_prefect
from ..workspace.addresses import check_addresses
from ..workspace.progress import log, show_notice
from .data_frames import as_file
from .messages import python_messages, without_frame_paths
from .sql import sql

Reference = str | PathLike[str]
Function = TypeVar("Function", bound=Callable[..., Any])
_connecting = threading.Lock()


class _Notices(logging.Handler):
    """Shows our log records on stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        show_notice(without_frame_paths(record.getMessage()), record.levelno)


_notices = _Notices()


def _of_flow(name: str) -> Callable[[Function], Function]:
    """Give a function Python's messages, and list the flow's options in its docstring."""

    def decorate(function: Function) -> Function:
        lines = ["", "Options:"]
        for option_name, option in FLOWS[name].request_model().options().items():
            if option_name != "file":
                lines.append(textwrap.indent(f"{option_name}: {option.help}", "    "))
        function.__doc__ = textwrap.dedent("    " + (function.__doc__ or "")) + "\n".join(lines)
        return python_messages()(function)

    return decorate


def _request(name: str, **options: Any) -> Request:
    """Validate a flow's options, with paths as strings."""
    plain = {
        key: fspath(value) if isinstance(value, PathLike) else value
        for key, value in options.items()
    }
    check_addresses(plain)
    return FLOWS[name].request_model().from_options(plain)


def _run(name: str, request: Request) -> Any:
    log.addHandler(_notices)
    log.propagate = False
    with _connecting:
        connect_quietly()
        flow = getattr(flows, FLOWS[name].function_name)  # Two threads must not import it at once.
        from ..runs.llm_session import llm_session
    try:
        with llm_session(request.llm_budget()) as session:
            result = flow(**dict(request), session=session)
    finally:
        flush_to_prefect()
    if session.budget.dry_run:
        _tell([f"Still to do: {session.usage}."])
    return result


def _tell(messages: Sequence[str]) -> None:
    """Show sentences that the command prints beside its tables."""
    for message in messages:
        show_notice(without_frame_paths(message), logging.INFO)


def _detector(reference: Reference) -> str:
    """Spell a path so that it is never taken for a built-in name."""
    return reference if isinstance(reference, str) else str(Path(reference).expanduser().absolute())


def _with_detector(options: dict[str, Any]) -> dict[str, Any]:
    reference = options.get("detector")
    return (
        options | {"detector": _detector(reference)} if isinstance(reference, PathLike) else options
    )


@_of_flow("ingest")
def ingest(
    source: Any = None, name: str | None = None, language: str | None = None, **options: Any
) -> pl.DataFrame:
    """Store and validate a corpus, and return its row of the view `corpus_health`.

    `source` is a pandas or polars frame, which needs a `name` and a `language`. Or it is a file, a
    YAML spec, or a built-in name. Without it, the option `query` gives the texts.
    """
    options |= {key: value for key, value in (("name", name), ("language", language)) if value}
    if source is None:
        version = _run("ingest", ingest_request([], options))
    elif isinstance(source, str | PathLike):
        version = _run("ingest", ingest_request([fspath(source)], options))
    elif not name:
        raise UserError('Name the corpus, as in name="reviews".')
    else:
        with as_file(source) as (path, dialect):
            request = ingest_request([path], dialect | options | {"is_frame": True})
            version = _run("ingest", request)
    return sql("SELECT * FROM corpus_health WHERE corpus = %s", [version.corpus])


@_of_flow("benchmark")
def benchmark(
    corpus: Reference,
    detectors: Reference | Sequence[Reference] = DEFAULT_DETECTORS,
    **options: Any,
) -> pl.DataFrame:
    """Score detectors on a corpus, and return its rows of the view `leaderboard`, best first."""
    references = [detectors] if isinstance(detectors, str | PathLike) else detectors
    named = list(map(_detector, references))
    result = _run("benchmark", _request("benchmark", corpus=corpus, detectors=named, **options))
    return sql("SELECT * FROM leaderboard WHERE corpus = %s", [result.corpus])


@_of_flow("sample")
def sample(corpus: Reference, size: int, output: Reference, **options: Any) -> pl.DataFrame:
    """Draw texts, write a sheet to `output`, and return the sheet's rows.

    The frame has `id`, `text` and an empty column for each emotion, and `annotator` if the texts
    were divided among annotators. Fill it with 0 and 1, and give it to `add_labels`.
    """
    request = _request("sample", corpus=corpus, size=size, output=output, **_with_detector(options))
    result = _run("sample", request)
    _tell(result.messages)
    rows = pl.DataFrame(result.rows or {"id": [], "text": []})
    return rows.cast({"id": pl.String, "text": pl.String}).cast({pl.Null: pl.Int8})


@_of_flow("annotate")
def annotate(corpus: Reference, size: int, **options: Any) -> pl.DataFrame:
    """Draw texts to label in the browser, and return each `annotator` with a private `link`.

    The links cannot be shown again. The page is served until `affectbench down`.
    """
    from ..annotation.queries.links import issue_link
    from ..web.annotator.addresses import link_url, page_url, reach_note

    request = _request("annotate", corpus=corpus, size=size, **_with_detector(options))
    result = _run("annotate", request)
    base_url = page_url()
    links = [issue_link(draw_id, dict(request)["days"]) for draw_id in result.draw_ids]
    _tell([*result.messages, reach_note()] if links else result.messages)
    rows = [(link.annotator, link_url(base_url, link), link.expires_at) for link in links]
    schema = {"annotator": pl.String, "link": pl.String, "expires_at": pl.Datetime("us", "UTC")}
    return pl.DataFrame(rows, schema, orient="row")


@_of_flow("add-labels")
def add_labels(file: Any, corpus: Reference, **options: Any) -> pl.DataFrame:
    """Add the labels of a filled sheet, and return the corpus's row of the view `corpus_health`.

    `file` is a pandas or polars frame, or the path of a file.
    """
    if isinstance(file, str | PathLike):
        result = _run("add-labels", _request("add-labels", file=file, corpus=corpus, **options))
    else:
        with as_file(file) as (path, dialect):
            request = _request("add-labels", file=path, corpus=corpus, **dialect | options)
            result = _run("add-labels", request)
    _tell(result.messages)
    return sql("SELECT * FROM corpus_health WHERE corpus = %s", [result.corpus])


@_of_flow("measure")
def measure(corpus: Reference, **options: Any) -> pl.DataFrame:
    """Estimate each emotion's share, and return this run's rows of the view `emotion_shares`.

    Without `by` or `event`, the breakdowns that were measured before are refreshed, but not returned. The
    significance tests are in the views `share_omnibus_tests`, `share_differences`, `share_trends`
    and `share_events`, and a regression's in `share_coefficients`. A dry run returns no rows.
    """
    from ..measurement.queries import measurement_times
    from ..report.share_summary import summarise_measurements

    result = _run("measure", _request("measure", corpus=corpus, **_with_detector(options)))
    if not result:
        return sql("SELECT * FROM emotion_shares LIMIT 0")
    _tell([note for section in summarise_measurements(result) for note in section.notes])
    times = measurement_times(result.measurement_ids)
    return sql(
        """
        SELECT * FROM emotion_shares WHERE corpus = %s AND detector = %s AND measured_at = ANY (%s)
          AND (attribute IS NULL OR %s)
        ORDER BY attribute NULLS FIRST, period, place, emotion
        """,
        [result.corpus, result.detector, times, bool(options.get("by") or options.get("event"))],
    )


@_of_flow("export")
def export(
    detector: Reference,
    output: Reference,
    trained_on: str | Sequence[str] | None = None,
    language: str | None = None,
) -> Path:
    """Write a detector into a folder for `load`, and return the folder."""
    request = _request(
        "export",
        detector=_detector(detector),
        output=output,
        trained_on=trained_on,
        language=language,
    )
    return _run("export", request)
