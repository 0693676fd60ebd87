"""The route that runs validation suites in the workspace's Prefect server.

The server keeps Great Expectations loaded, which spares each command seconds of importing it.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ..validation.runner import GATES_PATH, run_in_embedded_postgres
from ..validation.suite import Suite
from ..web.authentication import require_password

_single_thread = ThreadPoolExecutor(1)  # Great Expectations' data source is not thread-safe.


def start_loading() -> None:
    """Start importing Great Expectations in the background."""
    _single_thread.submit(import_module, "great_expectations")


async def _validate(request: Request) -> Response:
    suite = Suite.model_validate_json(await request.body())
    outcome = await asyncio.wrap_future(_single_thread.submit(run_in_embedded_postgres, suite))
    return Response(outcome.model_dump_json(), media_type="application/json")


ROUTES = [Route(GATES_PATH, require_password(_validate), methods=["POST"])]
