"""Following dotted paths, such as user.id, into nested records or into cells that hold JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ..core.errors import UserError

# pandas writes a dict into CSV with single quotes.
_RECORD = re.compile(r"""\{\s*(["']).*?\1\s*:.*\}""", re.DOTALL)
_MAX_SUGGESTED_DEPTH = 5


@lru_cache(maxsize=1000)
def path_splits(path: str) -> list[tuple[str, str]]:
    """Return every way to cut a path into a first key and the rest, as a key may contain dots."""
    dots = [index for index, character in enumerate(path) if character == "."]
    return [(path[:dot], path[dot + 1 :]) for dot in dots]


def split_at_column(path: str, columns: Iterable[str]) -> tuple[str, str] | None:
    """Return the longest column name that a path starts with and the rest of the path, or None."""
    known = set(columns)
    return next(((key, rest) for key, rest in reversed(path_splits(path)) if key in known), None)


def parse_json_cell(cell: Any) -> Any:
    """Return the object or list that a cell holds as JSON text, or else the cell itself."""
    if not isinstance(cell, str) or not cell.startswith(("{", "[")):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return cell


def value_at(value: Any, path: str) -> Any:
    """Return the value at a path, or None. A number in the path indexes a list, from 0."""
    if not isinstance(value, dict):
        value = parse_json_cell(value)
    if isinstance(value, list):
        value = {str(index): item for index, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    for key, rest in path_splits(path):
        if key in value:
            nested = value_at(value[key], rest)
            if nested is not None:
                return nested
    return None


def text_at(value: Any, path: str) -> str | None:
    """Return the value at a path as text: a string stripped, anything else as JSON, None if blank."""
    target = value_at(value, path)
    if target is None:
        return None
    if isinstance(target, str):
        return target.strip() or None
    return json.dumps(target, ensure_ascii=False)


def remove_path(value: Any, path: str) -> Any:
    """Return a copy without the value at a path. In a list, the path applies to every item."""
    value = parse_json_cell(value)
    if isinstance(value, list):
        first, _, rest = path.partition(".")
        if first.isdigit() and not rest:
            return [item for index, item in enumerate(value) if index != int(first)]
        return [remove_path(item, rest if first.isdigit() else path) for item in value]
    if not isinstance(value, dict):
        return value
    pruned = {key: remove_path(value[key], rest) for key, rest in path_splits(path) if key in value}
    return {key: item for key, item in (value | pruned).items() if key != path}


def records_at(page: Any, path: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield each record at a path, through any lists on the way, with the object that holds it."""
    if isinstance(page, list):
        for item in page:
            yield from records_at(item, path)
    elif isinstance(page, dict):
        target = page.get(path)
        if isinstance(target, list):
            for record in target:
                yield record, page
        elif target is not None:
            yield target, page
        for key, rest in path_splits(path):
            yield from records_at(page.get(key), rest)


def paths_in(column: str, cells: Iterable[Any]) -> list[str]:
    """Return the paths to the scalar values in a column's cells, to suggest in a message."""

    def walk(value: Any, path: str, depth: int) -> Iterator[str]:
        if isinstance(value, dict) and depth < _MAX_SUGGESTED_DEPTH:
            for key, nested in value.items():
                yield from walk(nested, f"{path}.{key[:40]}", depth + 1)
        elif depth and not isinstance(value, dict | list):
            yield path

    return list(
        dict.fromkeys(path for cell in cells for path in walk(parse_json_cell(cell), column, 0))
    )


def check_are_keys(owner: str, column: str, cells: Iterable[str | None]) -> None:
    """Refuse a column of whole records as a key to group or join by.

    Two records of the same author would not be equal, as they differ in counters such as followers.

    Args:
        owner: The file or corpus that the message names.
        column: The column's name.
        cells: Some of its cells.
    """
    records = [cell for cell in cells if cell and _RECORD.fullmatch(cell)]
    if not records:
        return
    ids_first = sorted(paths_in(column, records), key=lambda path: not path.lower().endswith("id"))
    if ids_first:
        advice = f"Name one of its fields: {', '.join(ids_first[:12])}."
    else:
        advice = "Give one field its own column."
    raise UserError(f"{owner}: '{column}' holds whole records, which are no key.\n{advice}")
