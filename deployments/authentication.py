"""Protecting the routes that we add to the Prefect server, with that server's password."""

import hmac
from base64 import b64encode
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ..core.errors import UserError
from ..runs.prefect_settings import login
from ..workspace.settings import Settings

Handler = Callable[[Request], Awaitable[Response]]
# A sandbox has an origin of its own, so no file's script can reach the UI or its stored password.
_SANDBOX_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; form-action 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"
)


def require_password(handler: Handler) -> Handler:
    """Wrap a route's handler in HTTP Basic authentication.

    The wrapper also turns a `UserError` into status 400, and forbids caching. It sandboxes the
    response, unless the handler has set a content security policy of its own.
    """

    async def protected_handler(request: Request) -> Response:
        expected = b"Basic " + b64encode(login(Settings()).encode())
        if not hmac.compare_digest(request.headers.get("authorization", "").encode(), expected):
            challenge = {"WWW-Authenticate": 'Basic realm="affectbench", charset="UTF-8"'}
            return PlainTextResponse("`affectbench login` prints USER:PASSWORD.", 401, challenge)
        try:
            response = await handler(request)
        except UserError as error:
            response = PlainTextResponse(str(error), 400)
        response.headers.setdefault("Content-Security-Policy", _SANDBOX_POLICY)
        response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
        return response

    return protected_handler
