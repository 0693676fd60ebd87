"""The annotation server. It has the annotation page and nothing else, so no link can run code.

Usage: python -m affectbench.web.annotator.server WORKSPACE PORT
"""

import sys
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ...annotation.queries.responses import batch_of_token
from ...db.connection import engine
from ...workspace.garbage_collection import resume_collection
from ...workspace.processes import LOOPBACK
from ..rendering import read_form, static_files
from .steps import browser_language, empty_page, take_step


async def _show_page(request: Request) -> Response:
    return empty_page(request, static="static")  # Relative, so that a proxy may add a prefix.


async def _take_step(request: Request) -> Response:
    # No browser adds this header by itself, so no other site can send a step in someone's name.
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    find_batch = partial(batch_of_token, token=token)
    form = await read_form(request)
    return await run_in_threadpool(take_step, find_batch, form, browser_language(request))


def serve(host: str, port: int) -> None:
    """Run the server until it is stopped."""
    engine()
    routes = [
        Route("/", _show_page),
        Route("/", _take_step, methods=["POST"]),
        static_files("/static"),
    ]
    resume_collection()
    uvicorn.run(
        Starlette(routes=routes),
        host=host,
        port=port,
        log_level="warning",
        timeout_graceful_shutdown=3,
        timeout_keep_alive=60,
    )


if __name__ == "__main__":
    # The first argument only names the workspace in process listings.
    serve(LOOPBACK, int(sys.argv[2]))
