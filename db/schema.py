"""Brings a warehouse to this release's tables and views, in one transaction."""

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
    """Read from the file names, since importing Alembic would slow every command."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def check_revision(revision: str) -> None:
    if revision not in known_revisions():
        raise UserError(
            f"This warehouse is from a newer release (schema {revision}; this release knows "
            f"{known_revisions()[-1]}). Nothing was changed. Upgrade affectbench."
        )


def stamp(connection: Connection, name: str) -> str | None:
    return connection.scalar(text("SELECT value FROM store.stamps WHERE name = :n"), {"n": name})


def migrate(connection: Connection) -> None:
    content = digest([folder_digest(installed_views.FOLDER), file_digest(_PUBLISHED_RESULTS)])

    def is_current() -> bool:
        return not _revisions_to_apply(connection) and stamp(connection, "views") == content

    with connection.begin():
        if is_current():
            return
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended('migrate', 0))"))
        if is_current():
            return
        if connection.scalar(text("SHOW server_encoding")) != "UTF8":
            raise UserError("The database must use UTF-8: CREATE DATABASE ... ENCODING 'UTF8'.")
        try:
            _upgrade(connection)
        except (DBAPIError, DependentObjectsStillExist) as error:
            if not isinstance(cause := getattr(error, "orig", error), DependentObjectsStillExist):
                raise
            dependent = str(cause.diag.message_detail).splitlines()[0]
            raise UpgradeBlocked(f"your {dependent}, which this release changes. Drop it") from None
        connection.execute(tables.stamps.delete().where(tables.stamps.c.name == "views"))
        connection.execute(tables.stamps.insert().values(name="views", value=content))


def _revisions_to_apply(connection: Connection) -> list[str]:
    listed = "SELECT 1 FROM pg_tables WHERE schemaname = 'store' AND tablename = 'alembic_version'"
    if not connection.scalar(text(listed)):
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
    with _PUBLISHED_RESULTS.open(encoding="utf-8") as file:
        rows = [
            row | {end: row[end] or None for end in ("low", "high")} for row in DictReader(file)
        ]
    connection.execute(tables.published_results.delete())
    connection.execute(tables.published_results.insert(), rows)
    installed_views.install(driver)
    connection.execute(text("ANALYZE store.corpora, store.corpus_versions, store.evaluations"))
