"""Erasing deleted rows from Postgres's files, where a DELETE only makes them invisible."""

import time

from sqlalchemy import Connection, text

from ...db import tables
from ...db.connection import engine
from ...workspace.progress import log
from ...workspace.settings import Settings

_CURRENT_WAL_SEGMENT = "SELECT pg_walfile_name(pg_current_wal_insert_lsn())"
_LAST_WAL_SEGMENT = "SELECT max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"


def erase() -> None:
    """Rewrite every table, so that the bytes of deleted rows are gone from the disk.

    On the workspace's own server, also erase the planner's statistics and the write-ahead log. An
    external server does not let us do that.
    """
    is_own_server = not Settings().database_url
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        _wait_for_older_snapshots(connection)
        if is_own_server:  # The planner's statistics hold sample values.
            relations = "SELECT oid FROM pg_class WHERE relnamespace = 'store'::regnamespace"
            connection.execute(text(f"DELETE FROM pg_statistic WHERE starelid IN ({relations})"))
            _wait_for_older_snapshots(connection)
        connection.execute(text(f"VACUUM (FULL, ANALYZE) {', '.join(tables.metadata.tables)}"))
        if is_own_server:
            connection.execute(text("VACUUM FULL pg_statistic"))
            _discard_wal_segments(connection)


def _wait_for_older_snapshots(connection: Connection) -> None:
    """Wait until no transaction can see the deleted rows, since VACUUM would keep them until then."""
    current_xid = connection.scalar(text("SELECT pg_current_xact_id()::xid::text"))
    older_sessions = text("""
        SELECT max(usename) AS user_name FROM pg_stat_activity
        WHERE pid <> pg_backend_pid() AND datname = current_database()
          AND greatest(age(backend_xmin), age(backend_xid)) >= age(CAST(:now AS xid))
        HAVING count(*) > 0
    """)
    has_warned = False
    while True:
        session = connection.execute(older_sessions, {"now": current_xid}).first()
        if session is None:
            return
        if session.user_name and not has_warned:
            log.warning(
                "Waiting for an open transaction of %s, which can still see the rows",
                session.user_name,
            )
            has_warned = True
        time.sleep(0.2)


def _discard_wal_segments(connection: Connection) -> None:
    """Make Postgres remove every segment of the write-ahead log that exists now.

    Postgres recycles an old segment by renaming it, and its content stays until it is overwritten.
    So recycling is turned off, and the log is advanced past all such segments.
    """

    def execute(statement: str) -> None:
        connection.execute(text(statement))

    def segment(query: str) -> str:
        return connection.execute(text(query)).scalar_one()

    execute("ALTER SYSTEM SET wal_recycle = off")
    execute("SELECT pg_reload_conf()")
    while True:
        last_segment = segment(_LAST_WAL_SEGMENT)
        while True:
            execute("SELECT pg_current_xact_id()")  # An unused segment would not be switched.
            if segment(_CURRENT_WAL_SEGMENT) > last_segment:
                break
            execute("SELECT pg_switch_wal()")
        execute("CHECKPOINT")
        if segment(_LAST_WAL_SEGMENT) <= segment(_CURRENT_WAL_SEGMENT):
            break
    execute("ALTER SYSTEM RESET wal_recycle")
    execute("SELECT pg_reload_conf()")
