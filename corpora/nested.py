"""Dotted paths into nested records, such as user.id. A record may also be a cell of JSON text."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ..core.errors import UserError

# pandas writes a dict into CSV with single quotes.
_RECORD = re.compile(r"""\{\s*(["']).*?\1\s*:.*\}""", re.DOTALL)
_DEEPEST_OFFER = 5


@lru_cache(maxsize=1000)
def splits(path: str) -> list[tuple[str, str]]:
    """Returns each way to cut a path into a key and the rest, since a key may hold dots itself."""
    return [(path[:at], path[at + 1 :]) for at, sign in enumerate(path) if sign == "."]


def holder_of(path: str, columns: Iterable[str]) -> tuple[str, str] | None:
    """Returns the column that a path leads into, and the rest of the path."""
    known = set(columns)
    return next(((key, rest) for key, rest in reversed(splits(path)) if key in known), None)


def parsed(cell: Any) -> Any:
    """Returns the record or list that a cell spells in JSON, else the cell."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def value_at(value: Any, path: str) -> Any:
    """Returns what a path leads to, or None. A number in it picks from a list, counting from 0."""
    value = value if isinstance(value, dict) else parsed(value)
    if isinstance(value, list):
        value = {str(at): each for at, each in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    for key, rest in splits(path):
        if key in value and (found := value_at(value[key], rest)) is not None:
            return found
    return None


def text_at(value: Any, path: str) -> str | None:
    """Returns what a path leads to as an attribute's value: a string as it is, and the rest as JSON."""
    found = value_at(value, path)
    if found is None or isinstance(found, str):
        return (found or "").strip() or None
    return json.dumps(found, ensure_ascii=False)


def without(value: Any, path: str) -> Any:
    """Returns a copy that lacks what the path leads to, in every record of a list on the way."""
    value = parsed(value)
    if isinstance(value, list):
        place, _, rest = path.partition(".")
        if place.isdigit() and not rest:
            return [each for at, each in enumerate(value) if at != int(place)]
        return [without(each, rest if place.isdigit() else path) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {key: without(value[key], rest) for key, rest in splits(path) if key in value}
    return {key: each for key, each in (value | inner).items() if key != path}


def records_at(page: Any, path: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yields what a path leads to through any lists on the way, each with the record that holds it."""
    if isinstance(page, list):
        for each in page:
            yield from records_at(each, path)
    elif isinstance(page, dict):
        if (found := page.get(path)) is not None:
            yield from ((each, page) for each in (found if isinstance(found, list) else [found]))
        for key, rest in splits(path):
            yield from records_at(page.get(key), rest)


def paths_in(column: str, cells: Iterable[Any]) -> list[str]:
    """Returns the paths to the plain values in a column's cells, for a message to offer."""

    def walk(value: Any, path: str, depth: int) -> Iterator[str]:
        if isinstance(value, dict) and depth < _DEEPEST_OFFER:
            for key, inner in value.items():
                yield from walk(inner, f"{path}.{key[:40]}", depth + 1)
        elif depth and not isinstance(value, dict | list):
            yield path

    return list(dict.fromkeys(path for cell in cells for path in walk(parsed(cell), column, 0)))


def check_are_keys(owner: str, column: str, cells: Iterable[str | None]) -> None:
    """Refuses a column of whole records as a key: two records of one author differ in a counter."""
    if records := [cell for cell in cells if cell and _RECORD.fullmatch(cell)]:
        paths = sorted(paths_in(column, records), key=lambda path: not path.lower().endswith("id"))
        mend = (
            f"Name one of its fields: {', '.join(paths[:12])}."
            if paths
            else "Give one field its own column."
        )
        raise UserError(f"{owner}: '{column}' holds whole records, which are no key.\n{mend}")
