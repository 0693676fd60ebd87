"""The routes beside the Prefect UI through which users list, upload and download files."""

import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from ..core.errors import UserError
from ..core.hashing import stream_digest
from ..core.wording import format_bytes
from ..workspace import store
from ..workspace.addresses import MAX_FILE_BYTES
from ..workspace.files import DATA_DOCS_FOLDER, data_docs_page
from ..workspace.settings import Settings
from .authentication import require_password
from .rendering import render

_CHUNK_BYTES = 2**20


async def _list_files(request: Request) -> Response:
    """Render the page that lists the store's files and uploads new ones."""
    sizes = await run_in_threadpool(store.sizes_under, "files")
    listed = {name: format_bytes(size) for name, size in sizes.items() if not _is_hidden(name)}
    return render("files", files=listed)


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "report-exports" for part in name.split("/"))


def _requested_name(request: Request) -> str:
    """Return the file name in a request's path, refusing one that would leave its folder."""
    name = PurePosixPath(request.path_params["name"])
    if name.is_absolute() or ".." in name.parts or not name.name or "\0" in str(name):
        raise UserError("That is not the name of a file here.")
    store.check_length(str(name))
    return str(name)


def file_response(
    file: IO[bytes] | None, name: str, expected_digest: str | None = None
) -> Response:
    """Stream an open file: HTML for display, and anything else as a download.

    Args:
        file: The file, which is closed afterwards, or None if it does not exist.
        name: Its name.
        expected_digest: The digest in a link of a run's summary. If the file no longer has it, the
            response has status 410 and links to the present file.
    """
    if not file:
        return PlainTextResponse(f"There is no file {name}.", 404)
    quoted_name = quote(Path(name).name)
    if expected_digest and stream_digest(file) != expected_digest:
        file.close()
        message = f"{name} has been replaced since that run wrote it."
        link = f'<a href="./{quoted_name}">Take the present file</a>'
        return HTMLResponse(f"<!doctype html><p>{escape(message)} {link}.</p>", 410)
    file.seek(0)

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(lambda: file.read(_CHUNK_BYTES), b"")

    if name.endswith(".html"):
        return StreamingResponse(chunks(), media_type="text/html")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quoted_name}"}
    return StreamingResponse(chunks(), headers=headers, media_type="application/octet-stream")


async def _download_file(request: Request) -> Response:
    name = _requested_name(request)
    file = await run_in_threadpool(store.open_file, f"files/{name}")
    expected_digest = request.query_params.get("sha256")
    return await run_in_threadpool(file_response, file, name, expected_digest)


async def _download_report(request: Request) -> Response:
    path = Settings().folder("reports") / _requested_name(request)
    file = path.open("rb") if path.is_file() else None
    expected_digest = request.query_params.get("sha256")
    return await run_in_threadpool(file_response, file, path.name, expected_digest)


async def _show_data_docs(request: Request) -> Response:
    name = data_docs_page(request.path_params["run_id"])
    return file_response(await run_in_threadpool(store.open_file, name), name)


async def _upload_file(request: Request) -> Response:
    """Put a request's body into the store. With the header If-None-Match, it replaces no file."""
    name = _requested_name(request)
    store_name = f"files/{name}"
    await run_in_threadpool(store.check_file_name, store_name)
    with tempfile.NamedTemporaryFile(dir=Settings().folder("scratch")) as draft:
        async for chunk in request.stream():
            draft.write(chunk)
            if draft.tell() > MAX_FILE_BYTES:
                raise UserError(f"{name} is over the limit of {format_bytes(MAX_FILE_BYTES)}.")
        draft.flush()
        must_be_new = "if-none-match" in request.headers
        if must_be_new and await run_in_threadpool(store.is_file, store_name):
            return PlainTextResponse(f"There already is a file {name}.", 412)
        await run_in_threadpool(store.put, Path(draft.name), store_name)
    return Response(status_code=204)


ROUTES = [
    Route("/files", require_password(_list_files)),
    Route("/files/", require_password(_list_files)),
    Route("/files/{name:path}", require_password(_download_file)),
    Route("/files/{name:path}", require_password(_upload_file), methods=["PUT"]),
    Route("/reports/{name:path}", require_password(_download_report)),
    Route(f"/{DATA_DOCS_FOLDER}/{{run_id:uuid}}.html", require_password(_show_data_docs)),
]
