"""Installing the views that `views/` defines.

They are replaced in place rather than dropped, so that users' own views on them, and their grants,
survive an upgrade.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import psycopg
import yaml
from psycopg import sql

from ..core.errors import UpgradeBlocked

FOLDER = Path(__file__).parent / "views"
View = tuple[str, str]
"""A view's schema and name."""
Driver = psycopg.Connection[Any]


def detach(driver: Driver) -> None:
    """Replace each of our views by an empty one with the same columns.

    The views then depend on no table and no other view, so a migration can change those.
    """
    for view in _installed(driver):
        columns = _columns(driver, view).items()
        nulls = ", ".join(f"NULL::{sql_type} AS {_quoted(name)}" for name, sql_type in columns)
        _define(driver, view, f"SELECT {nulls} WHERE false")


def install(driver: Driver) -> None:
    """Install every view's file, with its comments, and drop our views whose files are gone."""
    sources = {
        (path.parent.name, path.stem): path.read_text(encoding="utf-8")
        for path in sorted(FOLDER.glob("*/*.sql"))
    }
    glossary = yaml.safe_load((FOLDER / "columns.yaml").read_bytes())
    driver.execute("SET LOCAL search_path = public")
    detach(driver)
    installed = _installed(driver)
    for view in installed - sources.keys():
        _drop(driver, view)
    for view in _dependency_order(sources):
        if view not in installed and _columns(driver, view):
            raise UpgradeBlocked(
                f"this release has a view '{view[1]}', and so do you. Rename yours"
            )
        _define(driver, view, _prepare_replacement(driver, view, sources[view]))
        _add_comments(driver, view, sources[view], glossary)
    driver.execute("DELETE FROM store.installed_views")
    driver.cursor().executemany("INSERT INTO store.installed_views VALUES (%s, %s)", list(sources))


def _installed(driver: Driver) -> set[View]:
    if not _columns(driver, ("store", "installed_views")):
        return set()
    statement = """
        SELECT schema, name FROM store.installed_views
        JOIN pg_views ON (schemaname, viewname) = (schema, name)
    """
    return set(driver.execute(statement).fetchall())


def _dependency_order(sources: dict[View, str]) -> list[View]:
    """Sort the views so that each comes after those that it reads."""
    dependencies = {}
    for view, source in sources.items():
        relations = re.findall(r"(?:FROM|JOIN)\s+(?:(\w+)\.)?(\w+)", source)
        read = {(schema or "public", name) for schema, name in relations}
        dependencies[view] = read & (sources.keys() - {view})
    return list(TopologicalSorter(dependencies).static_order())


def _prepare_replacement(driver: Driver, view: View, source: str) -> str:
    """Return a form of the query that `CREATE OR REPLACE VIEW` accepts for the existing view.

    Postgres accepts new columns only at the end, so the columns are reordered if need be. If a
    column is removed or changes its type, the existing view is dropped.
    """
    old_columns = _columns(driver, view)
    if not old_columns:
        return source
    draft = ("store", "draft_of_a_view")
    _define(driver, draft, source)
    new_columns = _columns(driver, draft)
    _drop(driver, draft)
    if not old_columns.items() <= new_columns.items():
        _drop(driver, view)
        return source
    if list(new_columns)[: len(old_columns)] == list(old_columns):
        return source
    reordered = ", ".join(map(_quoted, old_columns | new_columns))
    return f"SELECT {reordered} FROM (\n{source}\n) AS in_file_order"


def _add_comments(driver: Driver, view: View, source: str, glossary: dict[str, str]) -> None:
    """Comment a view with its file's unindented `--` lines, and its columns from `columns.yaml`."""
    description = " ".join(re.findall(r"^-- (.*)", source, flags=re.MULTILINE))
    driver.execute(sql.SQL("COMMENT ON VIEW {} IS {}").format(sql.Identifier(*view), description))
    for column in _columns(driver, view):
        meaning = glossary.get(f"{view[1]}.{column}") or glossary.get(column)
        comment = sql.SQL("COMMENT ON COLUMN {} IS {}")
        driver.execute(comment.format(sql.Identifier(*view, column), meaning))


def _columns(driver: Driver, view: View) -> dict[str, str]:
    """Return the type of each column by name, in order. A view that does not exist has none."""
    statement = """
        SELECT attname, format_type(atttypid, atttypmod)
               || CASE WHEN attcollation > 0 THEN ' COLLATE ' || attcollation::regcollation ELSE '' END
        FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum
    """
    return dict(driver.execute(statement, [_quoted(*view)]).fetchall())


def _define(driver: Driver, view: View, query: str) -> None:
    driver.execute(f"CREATE OR REPLACE VIEW {_quoted(*view)} AS\n{query}".encode())


def _drop(driver: Driver, view: View) -> None:
    driver.execute(sql.SQL("DROP VIEW {}").format(sql.Identifier(*view)))


def _quoted(*name: str) -> str:
    return sql.Identifier(*name).as_string()
