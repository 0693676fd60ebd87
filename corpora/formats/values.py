"""Extracting the values that an export format describes from a record.

A source is one entry of `ExportFormat.columns`: a dotted path, a pattern of column names, or a
JMESPath expression.
"""

import fnmatch
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from ..dotted_paths import records_at, value_at
from .recognising import Record
from .spec import PAGE, Computed, ExportFormat

Getter = Callable[[Record], Any]


def source_paths(sources: Sequence[str | Computed], columns: Sequence[str]) -> list[str]:
    """Return the plain paths among sources. A pattern counts if exactly one column matches it."""
    paths = []
    for source in sources:
        if not isinstance(source, str):
            continue
        matches = fnmatch.filter(columns, source) if "*" in source else [source]
        if len(matches) == 1:
            paths.append(matches[0])
    return paths


def value_getter(sources: Sequence[str | Computed], columns: Sequence[str]) -> Getter:
    """Return a function that gives the first non-empty value of these sources in a record."""
    getters: list[Getter] = []
    for source in sources:
        if isinstance(source, Computed):
            getters.append(_jmespath_getter(source.jmespath))
        else:
            getters += [partial(value_at, path=path) for path in source_paths([source], columns)]

    def first_value(record: Record) -> Any:
        for get_value in getters:
            value = get_value(record)
            if value is not None and value != "":
                return value
        return None

    return first_value


def text_getter(
    format_: ExportFormat, sources: Sequence[str | Computed], columns: Sequence[str]
) -> Getter:
    """Return a function that gives a record's text: its first value, after the format's `replace`.

    Reading and deletion both use it, so that they agree on which text a record holds.
    """
    get_value = value_getter(sources, columns)

    def get_text(record: Record) -> Any:
        text = get_value(record)
        if isinstance(text, str):
            for pattern, replacement in format_.replace.items():
                text = re.sub(pattern, replacement, text)
        return text

    return get_text


def _jmespath_getter(expression: str) -> Getter:
    import jmespath
    from jmespath.exceptions import JMESPathTypeError

    search = jmespath.compile(expression).search

    def compute(record: Record) -> Any:
        try:
            return search(record)
        except JMESPathTypeError:  # A function was given null: this record has no such value.
            return None

    return compute


def meets_conditions(conditions: Mapping[str, str], record: Record) -> bool:
    """Return whether each path's value fully matches its pattern. A missing value is empty."""
    for path, pattern in conditions.items():
        value = value_at(record, path)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        text = "" if value is None else str(value)
        if not re.fullmatch(pattern, text, re.DOTALL):
            return False
    return True


class ReferenceResolver:
    """Looks up the records that a record refers to by id, such as a retweet's original.

    They are found in the record's page, which is indexed once for all of its records.
    """

    def __init__(self, format_: ExportFormat) -> None:
        self._lookups = format_.lookups
        self._indexed_page: Any = None
        self._indices: dict[str, dict[str, Any]] = {}

    def resolve(self, record: Record) -> Record:
        """Return the record with the fields of those it refers to. The argument is not changed."""
        page = record.get(PAGE)
        if not self._lookups or page is None:
            return record
        if page is not self._indexed_page:
            self._indexed_page = page
            self._indices = {
                name: {_record_id(target): target for target, _ in records_at(page, path)}
                for name, path in self._lookups.items()
            }
        resolved = dict(record)
        for name, index in self._indices.items():
            references = record.get(name)
            if isinstance(references, list):
                resolved[name] = [
                    index.get(_record_id(reference), {}) | reference
                    for reference in references
                    if isinstance(reference, dict)
                ]
            else:
                resolved[f"{name}_record"] = index.get(str(references))
        return resolved


def _record_id(record: Any) -> str:
    return str(value_at(record, "id"))
