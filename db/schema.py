"""Upgrading a warehouse to this release's tables and views, in one transaction."""

from csv import DictReader
from pathlib import Path

from psycopg.errors import DependentObjectsStillExist
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from ..core.errors import UpgradeBlocked, UserError
from ..core.hashing import digest, file_digest, folder_digest
from ..workspace.settings import CATALOG
from . import installed_views, tables

MIGRATIONS = Path(__file__).parent / "migrations"
_PUBLISHED_RESULTS = CATALOG / "data" / "published-results.csv"


def known_revisions() -> list[str]:
    """List this release's schema revisions, oldest first.

    They are read from the migrations' file names, since importing Alembic would slow every command.
    """
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def check_revision(revision: str) -> None:
    """Refuse a schema revision that comes from a newer release."""
    if revision not in known_revisions():
        raise UserError(
            f"This warehouse is from a newer release (schema {revision}; this release knows "
            f"{known_revisions()[-1]}). Nothing was changed. Upgrade affectbench."
        )


def read_stamp(connection: Connection, name: str) -> str | None:
    """Return the value of an entry of `store.stamps`, or None if it is not set."""
    return connection.scalar(text("SELECT value FROM store.stamps WHERE name = :n"), {"n": name})


def migrate(connection: Connection) -> bool:
    """Apply pending migrations and install changed views. Concurrent callers wait for the first.

    Returns:
        Whether this call migrated the tables of an existing warehouse.
    """
    views_digest = digest([folder_digest(installed_views.FOLDER), file_digest(_PUBLISHED_RESULTS)])

    def is_current() -> bool:
        return (
            not _revisions_to_apply(connection) and read_stamp(connection, "views") == views_digest
        )

    with connection.begin():
        if is_current():
            return False
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended('migrate', 0))"))
        if is_current():
            return False
        if connection.scalar(text("SHOW server_encoding")) != "UTF8":
            raise UserError("The database must use UTF-8: CREATE DATABASE ... ENCODING 'UTF8'.")
        is_migration = 0 < len(_revisions_to_apply(connection)) < len(known_revisions())
        try:
            _upgrade(connection)
        except (DBAPIError, DependentObjectsStillExist) as error:
            cause = getattr(error, "orig", error)
            if not isinstance(cause, DependentObjectsStillExist):
                raise
            dependent = str(cause.diag.message_detail).splitlines()[0]
            raise UpgradeBlocked(f"your {dependent}, which this release changes. Drop it") from None
        connection.execute(tables.stamps.delete().where(tables.stamps.c.name == "views"))
        connection.execute(tables.stamps.insert().values(name="views", value=views_digest))
    return is_migration


def _revisions_to_apply(connection: Connection) -> list[str]:
    has_version_table = text(
        "SELECT 1 FROM pg_tables WHERE schemaname = 'store' AND tablename = 'alembic_version'"
    )
    if not connection.scalar(has_version_table):
        return known_revisions()
    revision = str(connection.scalar(text("SELECT version_num FROM store.alembic_version")))
    check_revision(revision)
    return [later for later in known_revisions() if later > revision]


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    driver = connection.connection.driver_connection
    assert driver
    connection.execute(text("CREATE SCHEMA IF NOT EXISTS store"))
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    for revision in _revisions_to_apply(connection):
        installed_views.detach(driver)
        command.upgrade(config, revision)
    _load_published_results(connection)
    installed_views.install(driver)
    connection.execute(text("ANALYZE store.corpora, store.corpus_versions, store.evaluations"))


def _load_published_results(connection: Connection) -> None:
    """Replace the figures that papers report with those in the catalog."""
    with _PUBLISHED_RESULTS.open(encoding="utf-8") as file:
        rows = [
            row | {"low": row["low"] or None, "high": row["high"] or None}
            for row in DictReader(file)
        ]
    connection.execute(tables.published_results.delete())
    connection.execute(tables.published_results.insert(), rows)
