"""The record of the files that commands have written, by location and content."""

from ...db.connection import query


def kind_of(location: str, digest: str) -> str | None:
    """What this content was written there as, or None if no command wrote it."""
    sql = "SELECT kind FROM store.written_files WHERE (location, digest) = (:location, :digest)"
    return next((kind for (kind,) in query(sql, location=location, digest=digest)), None)


def record(location: str, digest: str, kind: str) -> None:
    sql = """
    INSERT INTO store.written_files VALUES (:location, :digest, :kind)
    ON CONFLICT (location, digest) DO UPDATE SET kind = :kind
    """
    query(sql, location=location, digest=digest, kind=kind)


def forget(location: str, digest: str) -> None:
    sql = "DELETE FROM store.written_files WHERE (location, digest) = (:location, :digest)"
    query(sql, location=location, digest=digest)
