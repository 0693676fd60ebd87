"""Prefect's server answers 503 when SQLite is busy. Its Python client tries again; its UI does not."""

import asyncio
import random
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = 60


def patient(app: ASGIApp) -> ASGIApp:
    """Repeats such a request, whose transaction was rolled back, until it passes."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        received: list[Message] = []
        deadline = time.monotonic() + _SECONDS
        while not await _answered(app, dict(scope), received, receive, send, deadline):
            await asyncio.sleep(random.uniform(0.01, 0.1))

    return serve


async def _answered(
    app: ASGIApp,
    scope: Scope,
    received: list[Message],
    receive: Receive,
    send: Send,
    deadline: float,
) -> bool:
    again, is_busy = list(received), False

    async def replayed() -> Message:
        if again:
            return again.pop(0)
        received.append(await receive())
        return received[-1]

    async def held_back(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or (message.get("status") == 503 and time.monotonic() < deadline)
        if not is_busy:
            await send(message)

    try:
        await app(scope, replayed, held_back)
    except Exception:
        if not is_busy:  # Starlette raises an error again after answering it.
            raise
    return not is_busy
