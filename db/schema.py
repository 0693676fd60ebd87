"""Brings a warehouse to this release's tables and views, in one transaction."""

import re
from csv import DictReader
from graphlib import TopologicalSorter
from pathlib import Path

import yaml
from psycopg import sql
from sqlalchemy import Connection, text
from sqlalchemy.dialects.postgresql import insert

from ..core.errors import UserError
from ..core.settings import CATALOG
from . import tables

MIGRATIONS = Path(__file__).parent / "migrations"
VIEWS = Path(__file__).parent / "views"


def known_revisions() -> list[str]:
    """Read from the file names, since importing Alembic would slow every command."""
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def check_revision(revision: str) -> None:
    if revision not in known_revisions():
        raise UserError(
            f"This warehouse is from a newer release (schema {revision}; this release knows "
            f"{known_revisions()[-1]}). Nothing was changed. Upgrade affectbench."
        )


def _is_current(connection: Connection) -> bool:
    listed = "SELECT 1 FROM pg_tables WHERE schemaname = 'store' AND tablename = 'alembic_version'"
    if not connection.scalar(text(listed)):
        return False
    revision = str(connection.scalar(text("SELECT version_num FROM store.alembic_version")))
    check_revision(revision)
    return revision == known_revisions()[-1]


def migrate(connection: Connection) -> None:
    with connection.begin():
        if _is_current(connection):
            return
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtextextended('migrate', 0))"))
        if _is_current(connection):
            return
        if connection.scalar(text("SHOW server_encoding")) != "UTF8":
            raise UserError("The database must use UTF-8: CREATE DATABASE ... ENCODING 'UTF8'.")
        from alembic import command
        from alembic.config import Config

        connection.execute(text("CREATE SCHEMA IF NOT EXISTS store"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
        _load_published_results(connection)
        _replace_views(connection)


def _load_published_results(connection: Connection) -> None:
    with (CATALOG / "data" / "published-results.csv").open(encoding="utf-8") as file:
        rows = [
            row | {end: row[end] or None for end in ("low", "high")} for row in DictReader(file)
        ]
    connection.execute(insert(tables.published_results).on_conflict_do_nothing(), rows)


def _replace_views(connection: Connection) -> None:
    """Views are replaced, never dropped, so that the views users built on them survive."""
    sources = {
        (path.parent.name, path.stem): path.read_text(encoding="utf-8")
        for path in sorted(VIEWS.glob("*/*.sql"))
    }
    reads = r"(?:FROM|JOIN)\s+(?:(\w+)\.)?(\w+)"
    needs = {
        view: {(schema or "public", name) for schema, name in re.findall(reads, source)}
        & (sources.keys() - {view})
        for view, source in sources.items()
    }
    glossary = yaml.safe_load((VIEWS / "columns.yaml").read_bytes())
    driver = connection.connection.driver_connection
    assert driver
    driver.execute("SET LOCAL search_path = public")
    for view in TopologicalSorter(needs).static_order():
        name, source = sql.Identifier(*view), sources[view]
        driver.execute(f"CREATE OR REPLACE VIEW {name.as_string()} AS\n{source}")
        about = " ".join(re.findall(r"^-- (.*)", source, flags=re.MULTILINE))
        driver.execute(sql.SQL("COMMENT ON VIEW {} IS {}").format(name, about))
        for column in driver.execute(sql.SQL("TABLE {} LIMIT 0").format(name)).description:
            about = glossary.get(f"{view[1]}.{column.name}") or glossary.get(column.name)
            comment = sql.SQL("COMMENT ON COLUMN {} IS {}")
            driver.execute(comment.format(sql.Identifier(*view, column.name), about))
