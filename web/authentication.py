"""Protecting the routes that we add to the Prefect server, with that server's password.

A program sends the password by HTTP Basic authentication. A browser signs in once, with the password
or with a link, and gets a signed cookie.
"""

import hmac
from base64 import b64encode
from collections.abc import Awaitable, Callable
from datetime import timedelta
from hashlib import sha256
from urllib.parse import urlsplit

from itsdangerous import BadSignature, TimestampSigner
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ..core.errors import UserError
from ..runs.page_paths import HOME_PAGE
from ..runs.prefect_settings import USER, login
from ..workspace.settings import Settings
from .rendering import PRIVATE_HEADERS, read_form, render

Handler = Callable[[Request], Awaitable[Response]]
_LIFETIMES = {"link": timedelta(hours=1), "session": timedelta(days=30)}
# A sandbox has an origin of its own, so no file's script can reach the UI or its stored password.
_SANDBOX_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)


def _signer(purpose: str) -> TimestampSigner:
    return TimestampSigner(login(Settings()), salt=f"affectbench {purpose}", digest_method=sha256)


def _new_token(purpose: str) -> str:
    return _signer(purpose).sign(purpose).hex()


def _is_valid(token: str, purpose: str) -> bool:
    try:
        _signer(purpose).unsign(bytes.fromhex(token), int(_LIFETIMES[purpose].total_seconds()))
    except (BadSignature, ValueError):
        return False
    return True


def sign_in_link(server_url: str) -> str:
    """Return a link that signs a browser in. The token is in the fragment, which no server logs."""
    return f"{server_url}{HOME_PAGE}#sign-in={_new_token('link')}"


def _cookie_name(request: Request) -> str:
    """Return a name that is this server's own, since cookies are shared by all ports of a host."""
    return f"affectbench-{request.url.port or 'session'}"


def _is_signed_in(request: Request) -> bool:
    expected = b"Basic " + b64encode(login(Settings()).encode())
    if hmac.compare_digest(request.headers.get("authorization", "").encode(), expected):
        return True
    return _is_valid(request.cookies.get(_cookie_name(request), ""), "session")


def _is_cross_site_change(request: Request) -> bool:
    """Return whether another site, or another port, made a browser send a request that is no GET.

    Browsers send Sec-Fetch-Site only to loopback and over HTTPS. Programs send neither header.
    """
    if request.method in ("GET", "HEAD"):
        return False
    if "sec-fetch-site" in request.headers:
        return request.headers["sec-fetch-site"] != "same-origin"
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _cross_site_refusal() -> Response:
    return PlainTextResponse("That request came from another site.", 403)


def _sign_in_demand(request: Request) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return render("sign_in", 401)
    challenge = {"WWW-Authenticate": 'Basic realm="affectbench", charset="UTF-8"'}
    return PlainTextResponse("`affectbench login` prints USER:PASSWORD.", 401, challenge)


def require_password(handler: Handler) -> Handler:
    """Wrap a route's handler, so that it runs only for someone who is signed in, on our own pages.

    The wrapper also turns a `UserError` into status 400, and forbids caching. It sandboxes the
    response, unless the handler has set a content security policy of its own.
    """

    async def protected_handler(request: Request) -> Response:
        if _is_cross_site_change(request):
            return _cross_site_refusal()
        if not _is_signed_in(request):
            return _sign_in_demand(request)
        try:
            response = await handler(request)
        except UserError as error:
            response = PlainTextResponse(str(error), 400)
        response.headers.setdefault("Content-Security-Policy", _SANDBOX_POLICY)
        response.headers.update(PRIVATE_HEADERS)
        return response

    return protected_handler


async def _sign_in(request: Request) -> Response:
    """Set the session's cookie, and answer with USER:PASSWORD, which the Prefect UI needs."""
    if _is_cross_site_change(request):
        return _cross_site_refusal()
    form = await read_form(request)
    credentials = login(Settings())
    password = form.get("password", "").strip().removeprefix(f"{USER}:")
    has_password = hmac.compare_digest(f"{USER}:{password}".encode(), credentials.encode())
    if not has_password and not _is_valid(form.get("token", ""), "link"):
        problem = "That link has expired." if "token" in form else "That is not the password."
        return PlainTextResponse(problem, 403)
    response = PlainTextResponse(credentials, headers=PRIVATE_HEADERS)
    response.set_cookie(
        _cookie_name(request),
        _new_token("session"),
        max_age=int(_LIFETIMES["session"].total_seconds()),
        secure=request.headers.get("origin", "").startswith("https:"),
        httponly=True,
    )
    return response


ROUTES = [Route(f"{HOME_PAGE}sign-in", _sign_in, methods=["POST"])]
