"""Prefect's server answers 503 when SQLite is busy. Its Python client tries again; its UI does not.

A transaction that reads and then writes fails at once if another has written in between. Beside busy
runs, that can happen on every try. So a repeated request takes the write lock first, and waits for it.
"""

from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from typing import Any

from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_TRIES = 5
_is_repeated = ContextVar("is_repeated", default=False)


class _LockingFirst(AioSqliteConfiguration):
    def begin_transaction(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, session: Any, with_for_update: bool = False
    ) -> AbstractAsyncContextManager[Any]:
        return super().begin_transaction(session, with_for_update or _is_repeated.get())


def patient(app: ASGIApp) -> ASGIApp:
    """Repeats such a request, whose transaction was rolled back."""
    if not (url := PREFECT_API_DATABASE_CONNECTION_URL.value()).startswith("sqlite"):
        return app
    set_database_config(_LockingFirst(connection_url=url))

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        received: list[Message] = []
        for number in range(1, _TRIES + 1):
            _is_repeated.set(number > 1)
            if await _answered(app, dict(scope), received, receive, send, number == _TRIES):
                return

    return serve


async def _answered(
    app: ASGIApp,
    scope: Scope,
    received: list[Message],
    receive: Receive,
    send: Send,
    is_last: bool,
) -> bool:
    again, is_busy = list(received), False

    async def replayed() -> Message:
        if again:
            return again.pop(0)
        received.append(await receive())
        return received[-1]

    async def held_back(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or (message.get("status") == 503 and not is_last)
        if not is_busy:
            await send(message)

    try:
        await app(scope, replayed, held_back)
    except Exception:
        if not is_busy:  # Starlette raises an error again after answering it.
            raise
    return not is_busy
