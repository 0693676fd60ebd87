"""Installing the files of `views/`. What users have built on the views, or granted, stays."""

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
Driver = psycopg.Connection[Any]


def detach(driver: Driver) -> None:
    """Leaves our views as shells with their columns, so that they hold no table and no other view."""
    for view in _installed(driver):
        columns = _columns(driver, view).items()
        nulls = ", ".join(f"NULL::{kind} AS {_quoted(name)}" for name, kind in columns)
        _define(driver, view, f"SELECT {nulls} WHERE false")


def install(driver: Driver) -> None:
    sources = {
        (path.parent.name, path.stem): path.read_text(encoding="utf-8")
        for path in sorted(FOLDER.glob("*/*.sql"))
    }
    glossary = yaml.safe_load((FOLDER / "columns.yaml").read_bytes())
    driver.execute("SET LOCAL search_path = public")
    detach(driver)
    ours = _installed(driver)
    for view in ours - sources.keys():
        _drop(driver, view)
    for view in _in_order(sources):
        if view not in ours and _columns(driver, view):
            raise UpgradeBlocked(
                f"this release has a view '{view[1]}', and so do you. Rename yours"
            )
        _define(driver, view, _fitted(driver, view, sources[view]))
        _describe(driver, view, sources[view], glossary)
    driver.execute("DELETE FROM store.installed_views")
    driver.cursor().executemany("INSERT INTO store.installed_views VALUES (%s, %s)", list(sources))


def _installed(driver: Driver) -> set[View]:
    if not _columns(driver, ("store", "installed_views")):
        return set()
    listed = """
        SELECT schema, name FROM store.installed_views
        JOIN pg_views ON (schemaname, viewname) = (schema, name)
    """
    return set(driver.execute(listed).fetchall())


def _in_order(sources: dict[View, str]) -> list[View]:
    reads = r"(?:FROM|JOIN)\s+(?:(\w+)\.)?(\w+)"
    needs = {
        view: {(schema or "public", name) for schema, name in re.findall(reads, source)}
        & (sources.keys() - {view})
        for view, source in sources.items()
    }
    return list(TopologicalSorter(needs).static_order())


def _fitted(driver: Driver, view: View, source: str) -> str:
    """The query in a form that can replace the view. Postgres takes new columns only at the end."""
    if not (old := _columns(driver, view)):
        return source
    draft = ("store", "draft_of_a_view")
    _define(driver, draft, source)
    new = _columns(driver, draft)
    _drop(driver, draft)
    if not old.items() <= new.items():
        _drop(driver, view)
    elif list(new)[: len(old)] != list(old):
        return f"SELECT {', '.join(map(_quoted, old | new))} FROM (\n{source}\n) AS in_file_order"
    return source


def _describe(driver: Driver, view: View, source: str, glossary: dict[str, str]) -> None:
    about = " ".join(re.findall(r"^-- (.*)", source, flags=re.MULTILINE))
    driver.execute(sql.SQL("COMMENT ON VIEW {} IS {}").format(sql.Identifier(*view), about))
    for column in _columns(driver, view):
        meaning = glossary.get(f"{view[1]}.{column}") or glossary.get(column)
        comment = sql.SQL("COMMENT ON COLUMN {} IS {}")
        driver.execute(comment.format(sql.Identifier(*view, column), meaning))


def _columns(driver: Driver, view: View) -> dict[str, str]:
    """Names and types, in order. A view that does not exist has none."""
    listed = """
        SELECT attname, format_type(atttypid, atttypmod)
               || CASE WHEN attcollation > 0 THEN ' COLLATE ' || attcollation::regcollation ELSE '' END
        FROM pg_attribute WHERE attrelid = to_regclass(%s) AND attnum > 0 ORDER BY attnum
    """
    return dict(driver.execute(listed, [_quoted(*view)]).fetchall())


def _define(driver: Driver, view: View, query: str) -> None:
    driver.execute(f"CREATE OR REPLACE VIEW {_quoted(*view)} AS\n{query}".encode())


def _drop(driver: Driver, view: View) -> None:
    driver.execute(sql.SQL("DROP VIEW {}").format(sql.Identifier(*view)))


def _quoted(*name: str) -> str:
    return sql.Identifier(*name).as_string()
