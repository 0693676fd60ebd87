"""The annotation page for the researcher, who settles a review's texts with the votes in view."""

from sqlalchemy import Connection
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...annotation.queries.responses import Batch, batch_of_draw
from ...runs.page_paths import HOME_PAGE
from ..annotator.steps import browser_language, empty_page, take_step
from ..authentication import require_password
from ..rendering import read_form
from .fields import whole_number


def adjudication_page(draw_id: int | str) -> str:
    """Return the path at which a review is adjudicated."""
    return f"{HOME_PAGE}adjudicate/{draw_id}"


async def _show_page(request: Request) -> Response:
    return empty_page(request, static=f"{HOME_PAGE}static")


async def _take_step(request: Request) -> Response:
    draw_id = whole_number(request.path_params["draw_id"])

    def find_review(connection: Connection) -> Batch | None:
        # Someone who sees the votes must not vote, or the agreement would mean nothing. Nor may
        # they answer in the name of a reviewer who was sent a link, and sees none.
        batch = batch_of_draw(connection, draw_id)
        return batch if batch and batch.is_review and not batch.has_had_link else None

    form = await read_form(request)
    language = browser_language(request)
    return await run_in_threadpool(take_step, find_review, form, language, is_adjudication=True)


ROUTES = [
    Route(adjudication_page("{draw_id}"), require_password(_show_page)),
    Route(adjudication_page("{draw_id}"), require_password(_take_step), methods=["POST"]),
]
