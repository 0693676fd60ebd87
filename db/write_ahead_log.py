"""Keeping the write-ahead log of the workspace's own Postgres small, and emptying it."""

from sqlalchemy import Connection, text

MAX_SIZE = "256MB"
"""A log keeps the size that it once had, so a higher limit would cost that much disk for good."""
_FORMER_MAX_SIZE = "4GB"
_CURRENT_WAL_SEGMENT = "SELECT pg_walfile_name(pg_current_wal_insert_lsn())"
_LAST_WAL_SEGMENT = "SELECT max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"


def shrink(connection: Connection) -> None:
    """Lower the limit of a workspace from an earlier release, and give the log's space back.

    A limit that the user has chosen stays. The connection must be in autocommit mode.
    """
    if connection.scalar(text("SHOW max_wal_size")) == _FORMER_MAX_SIZE:
        connection.execute(text(f"ALTER SYSTEM SET max_wal_size = '{MAX_SIZE}'"))
    discard_segments(connection)


def discard_segments(connection: Connection) -> None:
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
