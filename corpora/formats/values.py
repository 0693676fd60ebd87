"""The values that a format's description takes from a record."""

import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import filter as matching_names
from functools import partial
from typing import Any

from ..nested import records_at, value_at
from .recognising import Record
from .spec import PAGE, Computed, ExportFormat

Getter = Callable[[Record], Any]


def paths_of(sources: Sequence[str | Computed], columns: Sequence[str]) -> list[str]:
    """Returns the plain paths among a column's sources. A pattern counts if one column matches it."""
    paths = []
    for source in (each for each in sources if isinstance(each, str)):
        found = matching_names(columns, source) if "*" in source else [source]
        paths += found if len(found) == 1 else []
    return paths


def getter(sources: Sequence[str | Computed], columns: Sequence[str]) -> Getter:
    """Returns the function that gives a record's first value from these sources that is not empty."""
    tries: list[Getter] = []
    for source in sources:
        if isinstance(source, Computed):
            tries.append(_computing(source.jmespath))
        else:
            tries += [partial(value_at, path=path) for path in paths_of([source], columns)]

    def first(record: Record) -> Any:
        for attempt in tries:
            if (value := attempt(record)) is not None and value != "":
                return value
        return None

    return first


def _computing(expression: str) -> Getter:
    import jmespath
    from jmespath.exceptions import JMESPathTypeError

    search = jmespath.compile(expression).search

    def compute(record: Record) -> Any:
        try:
            return search(record)
        except JMESPathTypeError:  # A function got null: this record has no such value.
            return None

    return compute


def with_replacements(format_: ExportFormat, text: Any) -> Any:
    """Applies the format's `replace` to a text."""
    for pattern, replacement in format_.replace.items() if isinstance(text, str) else ():
        text = re.sub(pattern, replacement, text)
    return text


def meets(conditions: Mapping[str, str], record: Record) -> bool:
    """Whether each path's value matches its pattern in full. A missing value is the empty text."""
    for path, pattern in conditions.items():
        value = value_at(record, path)
        is_whole = isinstance(value, float) and value.is_integer()
        cell = "" if value is None else str(int(value) if is_whole else value)
        if not re.fullmatch(pattern, cell, re.DOTALL):
            return False
    return True


class Lookups:
    """Completes a record's references from its page, as with a retweet and its original."""

    def __init__(self, format_: ExportFormat) -> None:
        self._lookups, self._page, self._indices = format_.lookups, None, {}

    def completed(self, record: Record) -> Record:
        """Returns a copy in which each reference has the fields of the record with its id."""
        if not self._lookups or (page := record.get(PAGE)) is None:
            return record
        if page is not self._page:
            self._page = page
            self._indices = {
                name: {_id_of(each): each for each, _ in records_at(page, path)}
                for name, path in self._lookups.items()
            }
        completed = dict(record)
        for name, index in self._indices.items():
            if isinstance(references := record.get(name), list):
                records = (each for each in references if isinstance(each, dict))
                completed[name] = [index.get(_id_of(each), {}) | each for each in records]
            else:
                completed[f"{name}_record"] = index.get(str(references))
        return completed


def _id_of(record: Any) -> str:
    return str(value_at(record, "id"))
