"""Erasing deleted rows from Postgres's files, where a DELETE only makes them invisible."""

import time

from sqlalchemy import Connection, text

from ...db import tables, write_ahead_log
from ...db.connection import engine
from ...workspace.progress import log
from ...workspace.settings import Settings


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
            write_ahead_log.discard_segments(connection)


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
