"""Connections to the warehouse. The first one starts the embedded server and migrates."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

from sqlalchemy import URL, Connection, Engine, Row, create_engine, make_url, text
from sqlalchemy.exc import ArgumentError, OperationalError

from ..core.errors import UserError, first_line
from ..core.settings import Settings
from .embedded import EmbeddedPostgres
from .schema import migrate

_POLL_SECONDS = 0.25
# JIT compilation costs seconds on the views and gains nothing. The keep-alives free the locks of a
# machine that has lost power within a minute.
_SESSION = (
    "-c jit=off -c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"
)


def owner_url(settings: Settings) -> URL:
    if not settings.database_url:
        return EmbeddedPostgres(settings).start()
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ would put a part of the password into the host, and so into error messages.
    if not url or not url.drivername.startswith("postgres") or "@" in (url.host or ""):
        raise UserError(
            "AFFECTBENCH_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with an @ in the password written as %40."
        )
    return url.set(drivername="postgresql+psycopg")


def open_engine(url: URL) -> Engine:
    options = {"connect_timeout": 15, "client_encoding": "utf8", "options": _SESSION}
    return create_engine(
        url, pool_pre_ping=True, max_overflow=-1, hide_parameters=True, connect_args=options
    )


@cache
def engine() -> Engine:
    opened = open_engine(owner_url(Settings()))
    try:
        connection = opened.connect()
    except OperationalError as error:
        raise UserError(f"Cannot reach the database: {first_line(error.orig or error)}") from None
    with connection:
        migrate(connection)
    return opened


def transaction() -> AbstractContextManager[Connection]:
    return engine().begin()


def query(sql: str, /, **parameters: Any) -> Sequence[Row[*tuple[Any, ...]]]:
    """Runs one statement in a transaction of its own, and returns its rows if it has any."""
    with transaction() as connection:
        result = connection.execute(text(sql), parameters)
        return result.all() if result.returns_rows else []


def lock_until_commit(connection: Connection, name: str) -> None:
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended(:n, 0))"), {"n": name})


@contextmanager
def exclusive(name: str, wait: bool = True) -> Iterator[Connection | None]:
    """A lock across all machines that use the warehouse. It ends with its holder's process.

    Yields the connection that holds it, or None if another holds it and `wait` is false.
    """
    connection = engine().connect().execution_options(isolation_level="AUTOCOMMIT")
    attempt = text("SELECT pg_try_advisory_lock(hashtextextended(:name, 0))")
    try:
        while not (held := connection.scalar(attempt, {"name": name})) and wait:
            time.sleep(_POLL_SECONDS)
        yield connection if held else None
    finally:
        connection.invalidate()  # Ending the session frees the lock, and works in an outage too.
        connection.close()
