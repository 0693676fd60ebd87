"""Retrying the requests that Prefect's server refuses because SQLite is busy.

Most of Prefect's transactions begin DEFERRED: they read first, and take the write lock later. If
another has written in between, SQLite fails at once, whatever the busy timeout is, and the server
answers 503. Prefect's Python client then tries again, but its UI shows an error. So the server
retries here. A retry begins IMMEDIATE, so it waits for the write lock before it reads.

That takes a subclass of Prefect's SQLite configuration, because nothing supported does the job:

- No setting chooses how a transaction begins. The timeout does not apply to this failure, the pool
  settings are ignored for SQLite, and Prefect overrides an `isolation_level` in the URL.
- Retries that stay DEFERRED can fail every time while other requests are writing.
- Prefect's migrations for Postgres need the extension `pg_trgm`, which the embedded server lacks.

A server that has `AFFECTBENCH_PREFECT_DATABASE_URL` uses Postgres, and needs none of this.
"""

from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from typing import Any

from prefect.server.database.configurations import AioSqliteConfiguration
from prefect.server.database.dependencies import set_database_config
from prefect.settings import PREFECT_API_DATABASE_CONNECTION_URL
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MAX_ATTEMPTS = 5
_is_retry = ContextVar("is_retry", default=False)


class _ImmediateOnRetry(AioSqliteConfiguration):
    """Prefect's SQLite configuration, except that a retried request's transactions are IMMEDIATE."""

    def begin_transaction(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, session: Any, with_for_update: bool = False
    ) -> AbstractAsyncContextManager[Any]:
        return super().begin_transaction(session, with_for_update or _is_retry.get())


def with_sqlite_retries(app: ASGIApp) -> ASGIApp:
    """Wrap Prefect's app so that it retries after a 503, if its database is SQLite.

    A retry is safe, because the failed transaction has been rolled back.
    """
    url = PREFECT_API_DATABASE_CONNECTION_URL.value()
    if not url.startswith("sqlite"):
        return app
    set_database_config(_ImmediateOnRetry(connection_url=url))

    async def retrying_app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        request_messages: list[Message] = []
        for attempt in range(1, _MAX_ATTEMPTS + 1):
            _is_retry.set(attempt > 1)
            is_last = attempt == _MAX_ATTEMPTS
            if await _try_request(app, dict(scope), request_messages, receive, send, is_last):
                return

    return retrying_app


async def _try_request(
    app: ASGIApp,
    scope: Scope,
    request_messages: list[Message],
    receive: Receive,
    send: Send,
    is_last: bool,
) -> bool:
    """Pass a request to the app once, and return whether its response was sent to the client.

    `request_messages` collects the request's body, which is replayed to later attempts. A 503 is
    discarded, unless this is the last attempt.
    """
    to_replay = list(request_messages)
    is_busy = False

    async def replay_or_receive() -> Message:
        if to_replay:
            return to_replay.pop(0)
        message = await receive()
        request_messages.append(message)
        return message

    async def send_unless_busy(message: Message) -> None:
        nonlocal is_busy
        if message.get("status") == 503 and not is_last:
            is_busy = True
        if not is_busy:
            await send(message)

    try:
        await app(scope, replay_or_receive, send_unless_busy)
    except Exception:
        if not is_busy:  # Starlette raises an error again after answering it.
            raise
    return not is_busy
