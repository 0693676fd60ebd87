"""Connections to the warehouse. The first one starts the embedded server and migrates."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pkgutil import resolve_name
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, Row, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError, SQLAlchemyError

from ..core.errors import UserError, first_line
from ..workspace.settings import Settings
from .embedded import ENDS_WITH_CLIENT, EmbeddedPostgres
from .schema import migrate, stamp

OUTAGES = (OperationalError, InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)
_POLL_SECONDS = 0.25
# JIT compilation costs seconds on the views and gains nothing. The keep-alives free the locks of a
# machine that has lost power within a minute.
_SESSION = (
    "SET jit = off; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
    "SET tcp_keepalives_count = 3"
)
# It needs `scoring`, which this folder may not import. It runs here so that no reader, whether a
# command or a user's program, ever meets a warehouse with half of its scores.
_CATCH_UP = "affectbench.benchmarking.recomputation:catch_up"
_opening, _catching_up = threading.RLock(), threading.Event()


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
    options = {"connect_timeout": 15, "client_encoding": "utf8"}
    opened = create_engine(
        url, pool_pre_ping=True, max_overflow=-1, hide_parameters=True, connect_args=options
    )
    event.listen(opened, "connect", lambda driver, _: set_up_session(driver))
    return opened


def set_up_session(driver: psycopg.Connection[Any]) -> None:
    """With statements, since PgBouncer refuses options at the start."""
    with driver.transaction():
        driver.execute(_SESSION)
    end_queries_with_client(driver)


def _check_sessions_last(opened: Engine, first: Connection) -> None:
    """Our locks belong to a session. A pooler that hands sessions around would void them in silence."""

    def server_process(connection: Connection) -> int:
        with connection.begin():
            return connection.execute(text("SELECT pg_backend_pid()")).scalar_one()

    own, driver = server_process(first), first.connection.driver_connection
    if driver and driver.info.backend_pid == own:
        return
    again = server_process(first)
    with opened.connect() as second:
        other = second.scalar(text("SELECT pg_backend_pid()"))
        if own == again != other and server_process(first) == own:
            return
    raise UserError(
        "AFFECTBENCH_DATABASE_URL leads to a pooler in transaction mode, which breaks our locks.\n"
        "Use its session mode, or the server's direct address."
    )


def end_queries_with_client(driver: psycopg.Connection[Any]) -> bool:
    """Otherwise a query runs on after its client is killed. A server on Windows cannot do this."""
    try:
        with driver.transaction():
            driver.execute(f"SET {ENDS_WITH_CLIENT}")
    except psycopg.errors.InvalidParameterValue:
        return False
    return True


def engine() -> Engine:
    with _opening:
        if not _catching_up.is_set():
            _bring_up_to_date()
        return _migrated_engine()


@cache
def _bring_up_to_date() -> None:
    with _migrated_engine().connect() as connection:
        if not stamp(connection, "outdated"):
            return
    _catching_up.set()
    try:
        resolve_name(_CATCH_UP)()
    finally:
        _catching_up.clear()


@cache
def _migrated_engine() -> Engine:
    opened = open_engine(owner_url(Settings()))
    try:
        connection = opened.connect()
    except OperationalError as error:
        raise UserError(f"Cannot reach the database: {first_line(error.orig or error)}") from None
    with connection:
        _check_sessions_last(opened, connection)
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
        with suppress(SQLAlchemyError):
            connection.execute(text("SELECT pg_advisory_unlock_all()"))
            connection.close()  # Back to the pool, since a new session is slow to start.
    finally:
        if not connection.closed:
            connection.invalidate()  # Ending the session frees the lock, also in an outage.
            connection.close()
