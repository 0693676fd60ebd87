"""The routes of the researcher's pages."""

from collections.abc import Callable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Route

from ...core.errors import UserError
from ...core.options import as_yaml, options_spelled
from ...db.connection import OUTAGES
from ...runs.page_paths import HOME_PAGE
from ..authentication import require_password
from ..rendering import read_form, render, static_files
from . import actions, adjudication, corpora, deleting, downloads, importing, links, runs

View = Callable[[QueryParams], Response]
"""Takes the fields of a query or of a form. It runs in a thread, since it waits for the warehouse."""


async def _call(view: View, is_whole_page: bool, request: Request) -> Response:
    fields = await read_form(request)
    try:
        with options_spelled(as_yaml):
            return await run_in_threadpool(view, fields)
    except OUTAGES:
        message, status = "The database cannot be reached. Run `affectbench up`.", 503
    except UserError as error:
        message, status = str(error), 400
    if is_whole_page:
        return render("problem", status, message=message)
    return PlainTextResponse(message, status)


def _route(path: str, view: View, method: str = "GET", is_whole_page: bool = False) -> Route:
    handler = require_password(partial(_call, view, is_whole_page))
    return Route(HOME_PAGE + path, handler, methods=[method])


ROUTES: list[BaseRoute] = [
    Route(HOME_PAGE.rstrip("/"), lambda _: RedirectResponse(HOME_PAGE)),
    static_files(f"{HOME_PAGE}static"),
    _route("", corpora.list_corpora, is_whole_page=True),
    _route("corpus", corpora.show_corpus, is_whole_page=True),
    _route("download", downloads.download, is_whole_page=True),
    _route("progress", corpora.show_progress),
    _route("run", runs.show_run),
    _route("preview", importing.preview, "POST"),
    _route("import", importing.start_import, "POST"),
    _route("annotate", actions.annotate, "POST"),
    _route("sample", actions.sample, "POST"),
    _route("add-labels", actions.add_labels, "POST"),
    _route("review", actions.review, "POST"),
    _route("benchmark", actions.benchmark, "POST"),
    _route("measure", actions.measure, "POST"),
    _route("report", actions.report, "POST"),
    _route("links", links.issue, "POST"),
    _route("revoke", links.revoke, "POST"),
    _route("deletion", deleting.list_losses, "POST"),
    _route("delete", deleting.delete_confirmed, "POST"),
    *adjudication.ROUTES,
]
