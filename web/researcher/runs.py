"""Showing a run: its progress, its failure or its summary, and where to go once it has ended."""

import re
from typing import Any
from uuid import UUID

from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...core.requests import Request
from ...runs.summary import NEXT_STEP
from ..rendering import render
from . import fields, prefect_api, queries
from .adjudication import adjudication_page

ENDED_STATES = ("COMPLETED", "FAILED", "CANCELLED", "CRASHED")
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


def start(flow: str, request: Request) -> Response:
    """Start a flow's deployment, and return the part of the page that follows its run."""
    return render("run", **run_values(prefect_api.start_deployment(flow, request), follow=True))


def show_run(query: QueryParams) -> Response:
    """Return a run's part of the page. With `follow`, the browser moves on once it has completed."""
    return render("run", **run_values(fields.run_id(query.get("id")), follow="follow" in query))


def run_values(run_id: UUID, follow: bool) -> dict[str, Any]:
    """Return what the template `run` needs."""
    run = prefect_api.read_run(run_id)
    state = run["state_type"]
    has_ended = state in ENDED_STATES
    artifacts = prefect_api.artifacts_of(run_id)
    summary = next((each["data"] for each in artifacts if each["description"] == "Summary"), "")
    sections = {part.partition("\n")[0]: part for part in re.split(r"(?m)^## ", summary) if part}
    destination = _destination(run, sections) if follow and state == "COMPLETED" else None
    sections.pop(NEXT_STEP, None)
    return {
        "run": run,
        "has_ended": has_ended,
        "follow": follow,
        "destination": destination,
        "summary": Markup(_markdown.render("".join(f"### {part}" for part in sections.values()))),
        "bar": next((each for each in artifacts if each["type"] == "progress"), None),
        "task": prefect_api.latest_task(run_id) if state == "RUNNING" else None,
        "lacks_worker": state == "SCHEDULED" and not prefect_api.has_worker(),
    }


def _destination(run: prefect_api.Record, sections: dict[str, str]) -> str | None:
    """Return where a completed run leads: to its adjudication, its corpus, or else its report."""
    if run["parameters"].get("only_disputed"):
        draw_id = queries.first_draw_of_run(run["id"])
        return adjudication_page(draw_id) if draw_id else None
    corpus_page = _first_link(sections.get(NEXT_STEP, ""))
    if corpus_page:
        return f"{corpus_page}&run={run['id']}"
    return _first_link(sections.get("Files", ""))


def _first_link(markdown: str) -> str | None:
    link = re.search(r"(?m)(?<!\\)\]\((/\w\S*)\)$", markdown)
    return link and link[1]
