"""The workspace's server keeps Great Expectations loaded, which takes each command seconds."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..validation.runner import GATES_PATH, run_in_embedded_postgres
from ..validation.suite import Suite
from .file_pages import behind_password

_one_at_a_time = ThreadPoolExecutor(1)  # Its data source is not made for threads.


def start_loading() -> None:
    _one_at_a_time.submit(import_module, "great_expectations")


async def _validate(request: Request) -> Response:
    suite = Suite.model_validate_json(await request.body())
    checks = await asyncio.wrap_future(_one_at_a_time.submit(run_in_embedded_postgres, suite))
    return JSONResponse([check.model_dump() for check in checks])


ROUTES = [Route(GATES_PATH, behind_password(_validate), methods=["POST"])]
