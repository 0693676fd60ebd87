"""Connecting to a user's own database, whose URL must appear in no message."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, create_engine, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from ..core.errors import UserError, first_line
from ..core.hashing import digest

_READ_ONLY = {
    **dict.fromkeys(
        ("postgresql", "mysql", "mariadb"),
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    ),
    "sqlite": "PRAGMA query_only = ON",
}


class ExternalDatabase:
    """Any database that SQLAlchemy has a driver for. Use it as a context manager.

    Args:
        url: Its SQLAlchemy URL.
        origin: The name of the variable or the Secret that holds the URL, for messages.
    """

    def __init__(self, url: str, origin: str) -> None:
        self._origin = origin
        try:
            self._url = _parse(url)
            self._engine = create_engine(self._url, pool_pre_ping=True, hide_parameters=True)
        except (ArgumentError, ValueError):
            raise UserError(
                f"{origin} holds no database URL. Write it as postgresql://USER:PASSWORD@HOST/NAME."
            ) from None
        except ImportError as error:
            raise UserError(f"The database in {origin} needs the package {error.name}.") from None

    def __enter__(self) -> "ExternalDatabase":
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Provide a connection whose changes are committed together when the block ends.

        The database's errors become `UserError`s, so that none passes for one of the warehouse.
        """
        try:
            with self._engine.begin() as connection:
                yield connection
        except SQLAlchemyError as error:
            reason = first_line(getattr(error, "orig", None) or error)
            if self._url.password:
                reason = reason.replace(self._url.password, "***")
            raise UserError(f"The database in {self._origin} failed: {reason}") from None

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Provide a read-only transaction, whose statements all see the same rows.

        Where the database has no such transaction, it is an ordinary one that is rolled back.
        """
        with self.transaction() as connection:
            statement = _READ_ONLY.get(connection.dialect.name)
            if statement:
                connection.exec_driver_sql(statement)
            yield connection
            connection.rollback()

    @property
    def identity(self) -> str:
        """A digest that tells it from other databases, and that no password goes into."""
        url = self._url
        return digest(
            [url.drivername, url.username, url.host, url.port, url.database, url.query.get("host")]
        )


def _parse(text: str) -> URL:
    url = make_url(text.strip())
    if "@" in (url.host or ""):  # The rest of a password, which a driver's error would show.
        raise ValueError("an @ in a password must be written as %40")
    # Hosting services still hand out the name that SQLAlchemy has dropped.
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url
