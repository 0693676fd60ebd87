"""The pages beside the Prefect UI on which files are added and fetched, behind its password."""

import hmac
import secrets
import tempfile
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterator
from html import escape
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from ..core.errors import UserError
from ..core.hashing import stream_digest
from ..core.wording import format_bytes
from ..corpora.spec import MAX_FILE_BYTES
from ..runs.prefect_settings import login
from ..workspace import store
from ..workspace.settings import Settings

Handler = Callable[[Request], Awaitable[Response]]
# A sandbox has an origin of its own, so no file's script can reach the UI or its stored password.
_SANDBOX = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)
_CHUNK = 2**20


def behind_password(handler: Handler) -> Handler:
    async def guarded(request: Request) -> Response:
        wanted = b"Basic " + b64encode(login(Settings()).encode())
        if not hmac.compare_digest(request.headers.get("authorization", "").encode(), wanted):
            asking = {"WWW-Authenticate": 'Basic realm="affectbench", charset="UTF-8"'}
            return PlainTextResponse("`affectbench login` prints USER:PASSWORD.", 401, asking)
        try:
            response = await handler(request)
        except UserError as error:
            response = PlainTextResponse(str(error), 400)
        response.headers.setdefault("Content-Security-Policy", _SANDBOX)
        response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
        return response

    return guarded


async def _listing(request: Request) -> Response:
    sizes = await run_in_threadpool(store.sizes_under, "files")
    shown = {
        name: format_bytes(size)
        for name, size in sizes.items()
        if not any(part.startswith(".") or part == "report-exports" for part in name.split("/"))
    }
    pages = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    nonce = secrets.token_hex(16)
    policy = (
        f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; "
        "connect-src 'self'; frame-ancestors 'none'"
    )
    html = pages.get_template("files.html.jinja").render(files=shown, nonce=nonce)
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})


def _name(request: Request) -> str:
    name = PurePosixPath(request.path_params["name"])
    if name.is_absolute() or ".." in name.parts or not name.name or "\0" in str(name):
        raise UserError("That is not the name of a file here.")
    store.check_length(str(name))
    return str(name)


def _sent(file: IO[bytes] | None, name: str, expected: str | None) -> Response:
    """`expected` is the digest that a run's summary gave its link."""
    if not file:
        return PlainTextResponse(f"There is no file {name}.", 404)
    if expected and stream_digest(file) != expected:
        file.close()
        said = f"{name} has been replaced since that run wrote it."
        now = f'<a href="./{quote(Path(name).name)}">Take the present file</a>'
        return HTMLResponse(f"<!doctype html><p>{escape(said)} {now}.</p>", 410)
    file.seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_CHUNK), b"")

    if name.endswith(".html"):
        return StreamingResponse(chunks(), media_type="text/html")
    saved = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(Path(name).name)}"}
    return StreamingResponse(chunks(), headers=saved, media_type="application/octet-stream")


async def _fetch(request: Request) -> Response:
    name = _name(request)
    file = await run_in_threadpool(store.open_file, f"files/{name}")
    return await run_in_threadpool(_sent, file, name, request.query_params.get("sha256"))


async def _report(request: Request) -> Response:
    path = Settings().folder("reports") / _name(request)
    file = path.open("rb") if path.is_file() else None
    return await run_in_threadpool(_sent, file, path.name, request.query_params.get("sha256"))


async def _add(request: Request) -> Response:
    """A PUT, which no other site can make a browser send. With If-None-Match, it replaces no file."""
    name = _name(request)
    await run_in_threadpool(store.check_file_name, f"files/{name}")
    with tempfile.NamedTemporaryFile(dir=Settings().folder("scratch")) as draft:
        async for chunk in request.stream():
            draft.write(chunk)
            if draft.tell() > MAX_FILE_BYTES:
                raise UserError(f"{name} is over the limit of {format_bytes(MAX_FILE_BYTES)}.")
        draft.flush()
        if "if-none-match" in request.headers and await run_in_threadpool(
            store.is_file, f"files/{name}"
        ):
            return PlainTextResponse(f"There already is a file {name}.", 412)
        await run_in_threadpool(store.put, Path(draft.name), f"files/{name}")
    return Response(status_code=204)


ROUTES = [
    Route("/files", behind_password(_listing)),
    Route("/files/", behind_password(_listing)),
    Route("/files/{name:path}", behind_password(_fetch)),
    Route("/files/{name:path}", behind_password(_add), methods=["PUT"]),
    Route("/reports/{name:path}", behind_password(_report)),
]
