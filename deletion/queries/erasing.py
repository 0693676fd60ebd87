"""Postgres only hides deleted rows. This gets their bytes out of its files."""

import time

from sqlalchemy import Connection, text

from ...db import tables
from ...db.connection import engine
from ...workspace.progress import log
from ...workspace.settings import Settings

_CURRENT_LOG = "pg_walfile_name(pg_current_wal_insert_lsn())"
_LAST_LOG = "SELECT max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"


def erase() -> None:
    """Another's server keeps its statistics' old pages and its write-ahead log from us."""
    is_ours = not Settings().database_url
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        _wait_for_older_snapshots(connection)
        if is_ours:  # The planner's statistics hold sample values.
            ours = "SELECT oid FROM pg_class WHERE relnamespace = 'store'::regnamespace"
            connection.execute(text(f"DELETE FROM pg_statistic WHERE starelid IN ({ours})"))
            _wait_for_older_snapshots(connection)
        connection.execute(text(f"VACUUM (FULL, ANALYZE) {', '.join(tables.metadata.tables)}"))
        if is_ours:
            connection.execute(text("VACUUM FULL pg_statistic"))
            _renew_log(connection)


def _wait_for_older_snapshots(connection: Connection) -> None:
    """While a transaction may still see the rows, VACUUM copies them."""
    now, has_said = connection.scalar(text("SELECT pg_current_xact_id()::xid::text")), False
    older = text("""
        SELECT max(usename) FROM pg_stat_activity
        WHERE pid <> pg_backend_pid() AND datname = current_database()
          AND greatest(age(backend_xmin), age(backend_xid)) >= age(CAST(:now AS xid))
        HAVING count(*) > 0
    """)
    while found := connection.execute(older, {"now": now}).first():
        if found[0] and not has_said:
            log.warning(
                "Waiting for an open transaction of %s, which can still see the rows", found[0]
            )
            has_said = True
        time.sleep(0.2)


def _renew_log(connection: Connection) -> None:
    """Old segments wait, renamed, to be written over. So use them all up, and keep none."""

    def run(*statements: str) -> str:
        results = [connection.execute(text(statement)) for statement in statements]
        return results[-1].scalar_one() if results[-1].returns_rows else ""

    run("ALTER SYSTEM SET wal_recycle = off", "SELECT pg_reload_conf()")
    while True:
        last = run(_LAST_LOG)
        while run("SELECT pg_current_xact_id()", f"SELECT {_CURRENT_LOG}") <= last:
            run("SELECT pg_switch_wal()")
        if run("CHECKPOINT", _LAST_LOG) <= run(f"SELECT {_CURRENT_LOG}"):
            break
    run("ALTER SYSTEM RESET wal_recycle", "SELECT pg_reload_conf()")
