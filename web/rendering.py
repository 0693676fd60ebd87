"""What all pages share: templates, static files, security headers, and reading a form."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from ..core.wording import count_of
from ..runs.page_paths import HOME_PAGE, corpus_page

_FOLDER = Path(__file__).parent
_MAX_FORM_BYTES = 2**20
PRIVATE_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)
_templates = Environment(
    loader=FileSystemLoader(_FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_GLOBALS = {"home": HOME_PAGE, "corpus_page": corpus_page, "count_of": count_of}


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Return a page or a part of one, in which no script but our own can run."""
    html = _templates.get_template(f"{template}.html.jinja").render(_GLOBALS | values)
    return HTMLResponse(html, status, PRIVATE_HEADERS | {"Content-Security-Policy": _PAGE_POLICY})


def static_files(path: str) -> Mount:
    """Return the route of the scripts and styles, which hold nothing private."""
    return Mount(path, StaticFiles(directory=_FOLDER / "static"))


async def read_form(request: Request) -> QueryParams:
    """Return the fields of a request: from its URL-encoded body if it is a POST, else its query."""
    if request.method != "POST":
        return request.query_params
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            raise HTTPException(413, "That form is over the limit of 1 MB.")
    return QueryParams(body)
