"""Connections to the warehouse. The first one starts the embedded server and migrates."""

import math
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
from . import write_ahead_log
from .embedded import CLIENT_CHECK_SETTING, EmbeddedPostgres
from .schema import migrate, read_stamp

OUTAGES = (OperationalError, InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)
"""The errors that mean that the database cannot be reached."""
_POLL_SECONDS = 0.25
# JIT compilation costs seconds on the views and gains nothing. The keep-alives free the locks of a
# machine that has lost power within a minute.
_SESSION_SETTINGS = (
    "SET jit = off; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
    "SET tcp_keepalives_count = 3"
)
# This function is named rather than imported, because `db` may not import `benchmarking`. The first
# connection calls it, so that no command or user's program sees scores that are partly outdated.
_RECOMPUTE_SCORES = "affectbench.benchmarking.recomputation:recompute_outdated"
_engine_lock = threading.RLock()
_is_recomputing = threading.Event()


def warehouse_exists(settings: Settings) -> bool:
    """Return whether a database is configured or has been created, without starting a server."""
    return bool(settings.database_url) or EmbeddedPostgres(settings).data.exists()


def owner_url(settings: Settings) -> URL:
    """Return the URL of the warehouse's owner. The embedded server is started if it is used."""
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
    """Create an engine with our session settings. Unlike `engine`, it does not migrate."""
    options = {"connect_timeout": 15, "client_encoding": "utf8"}
    new_engine = create_engine(
        url, pool_pre_ping=True, max_overflow=-1, hide_parameters=True, connect_args=options
    )
    event.listen(new_engine, "connect", lambda driver, _: set_up_session(driver))
    return new_engine


def set_up_session(driver: psycopg.Connection[Any]) -> None:
    """Apply our settings to a new session. It uses SET, because PgBouncer refuses startup options."""
    with driver.transaction():
        driver.execute(_SESSION_SETTINGS)
    end_queries_with_client(driver)


def _refuse_transaction_pooler(database: Engine, connection: Connection) -> None:
    """Raise `UserError` if a connection does not keep one server session to itself.

    Advisory locks belong to a session, so a pooler in transaction mode would silently void them.
    """
    ask_for_pid = text("SELECT pg_backend_pid()")

    def backend_pid() -> int:
        with connection.begin():
            return connection.execute(ask_for_pid).scalar_one()

    first_pid = backend_pid()
    if driver_of(connection).info.backend_pid == first_pid:
        return  # There is no pooler, since a pooler makes up the PID that it tells the driver.
    keeps_session = backend_pid() == first_pid
    with database.connect() as other_connection:
        shares_session = other_connection.scalar(ask_for_pid) == first_pid
        if keeps_session and not shares_session and backend_pid() == first_pid:
            return
    raise UserError(
        "AFFECTBENCH_DATABASE_URL leads to a pooler in transaction mode, which breaks our locks.\n"
        "Use its session mode, or the server's direct address."
    )


def end_queries_with_client(driver: psycopg.Connection[Any]) -> bool:
    """Make the server cancel this session's query if the client dies, and return whether it can.

    A server on Windows cannot.
    """
    try:
        with driver.transaction():
            driver.execute(f"SET {CLIENT_CHECK_SETTING}")
    except psycopg.errors.InvalidParameterValue:
        return False
    return True


def engine() -> Engine:
    """Return the warehouse's engine. The first call migrates it and recomputes outdated scores."""
    with _engine_lock:
        if not _is_recomputing.is_set():
            _recompute_outdated_scores()
        return _migrated_engine()


@cache
def _recompute_outdated_scores() -> None:
    """Recompute, once per process, the scores that an upgrade or a deletion has left outdated."""
    with _migrated_engine().connect() as connection:
        if not read_stamp(connection, "outdated"):
            return
    _is_recomputing.set()
    try:
        resolve_name(_RECOMPUTE_SCORES)()
    finally:
        _is_recomputing.clear()


@cache
def _migrated_engine() -> Engine:
    database = open_engine(owner_url(Settings()))
    try:
        connection = database.connect()
    except OperationalError as error:
        raise UserError(f"Cannot reach the database: {first_line(error.orig or error)}") from None
    with connection:
        _refuse_transaction_pooler(database, connection)
        if migrate(connection) and not Settings().database_url:
            write_ahead_log.shrink(connection.execution_options(isolation_level="AUTOCOMMIT"))
    return database


def transaction() -> AbstractContextManager[Connection]:
    """Return a context manager for a transaction, which commits unless its block raises."""
    return engine().begin()


def driver_of(connection: Connection) -> psycopg.Connection[Any]:
    """Return the psycopg connection behind one of SQLAlchemy's."""
    driver = connection.connection.driver_connection
    assert driver
    return driver


def query(sql: str, /, **parameters: Any) -> Sequence[Row[*tuple[Any, ...]]]:
    """Run one statement in its own transaction, and return its rows if it has any.

    Parameters are written as `:name` in the statement.
    """
    with transaction() as connection:
        result = connection.execute(text(sql), parameters)
        return result.all() if result.returns_rows else []


def lock_until_commit(connection: Connection, name: str) -> None:
    """Wait for a named advisory lock, and hold it until the connection's transaction ends."""
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended(:n, 0))"), {"n": name})


@contextmanager
def advisory_lock(name: str, timeout: float = math.inf) -> Iterator[Connection | None]:
    """Hold a named advisory lock, which excludes every process that uses the warehouse.

    The lock is released when the block ends, or when the process dies.

    Yields:
        The connection that holds the lock, or None if it is still taken after `timeout` seconds.
    """
    connection = engine().connect().execution_options(isolation_level="AUTOCOMMIT")
    attempt = text("SELECT pg_try_advisory_lock(hashtextextended(:name, 0))")
    deadline = time.monotonic() + timeout
    try:
        while True:
            is_held = connection.scalar(attempt, {"name": name})
            if is_held or time.monotonic() >= deadline:
                break
            time.sleep(_POLL_SECONDS)
        yield connection if is_held else None
        with suppress(SQLAlchemyError):
            connection.execute(text("SELECT pg_advisory_unlock_all()"))
            connection.close()  # Back to the pool, since a new session is slow to start.
    finally:
        if not connection.closed:
            connection.invalidate()  # Ending the session frees the lock, also in an outage.
            connection.close()
