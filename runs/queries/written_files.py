"""The record of the files that commands have written, by location and content."""

from ...db.connection import query


def kind_of(location: str, digest: str) -> str | None:
    """Return the kind of the output with this location and digest, or None if there is no record."""
    sql = "SELECT kind FROM store.written_files WHERE (location, digest) = (:location, :digest)"
    rows = query(sql, location=location, digest=digest)
    return rows[0].kind if rows else None


def record(location: str, digest: str, kind: str) -> None:
    """Record that a command has written content with this digest to a location."""
    sql = """
    INSERT INTO store.written_files VALUES (:location, :digest, :kind)
    ON CONFLICT (location, digest) DO UPDATE SET kind = :kind
    """
    query(sql, location=location, digest=digest, kind=kind)


def forget(location: str, digest: str) -> None:
    """Delete the record of an output that has been replaced or removed."""
    sql = "DELETE FROM store.written_files WHERE (location, digest) = (:location, :digest)"
    query(sql, location=location, digest=digest)
