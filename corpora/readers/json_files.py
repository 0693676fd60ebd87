"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, repeat
from typing import Any

from ...core.errors import UserError, suggest_choices
from ..formats.recognising import PAGES_LOOKED_AT, format_of_pages, records_of
from ..nested import records_at
from . import label_studio
from .decoding import MAX_LINE_CHARACTERS, TextFile
from .header import read_grid
from .rows import BLANKS, Rows, Source, checked_columns

MAX_DOCUMENT_BYTES = 2**30
_ASSIGNMENT = re.compile(r"\Awindow\.[\w.]+ = ")  # X's archive wraps its JSON in JavaScript.
Records = Iterator[tuple[int, Any]]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        seen: set[str] = set()
        repeated = next(key for key, _ in pairs if key in seen or seen.add(key))
        raise ValueError(f"the key '{repeated[:60]}' is repeated")
    return record


_decode = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats).decode


def read_json(source: Source) -> Rows:
    file = TextFile(source)
    if has_a_value_on_each_line(file):
        pages, has_lines = partial(_line_records, file), True
    else:
        pages, has_lines = partial(iter, [(1, _document(file))]), False
    first_pages = [page for _, page in islice(pages(), PAGES_LOOKED_AT)]
    format_ = format_of_pages(source.formats, first_pages, source.dialect.records)

    def records() -> Records:
        for number, page in pages():
            if format_:
                own = records_of(format_, page, source.dialect.records)
            elif source.dialect.records:
                own = [record for record, _ in records_at(page, source.dialect.records)]
            else:
                own = [page] if has_lines else _records_in(source, page)
            yield from zip(repeat(number), own) if has_lines else enumerate(own, 1)

    if (path := source.dialect.records) and not next(records(), None):
        lists = dict.fromkeys(each for page in first_pages for each in _lists_in(page))
        raise UserError(f"{source.name} has no list '{path}'. {suggest_choices(path, lists)}")
    return replace(_rows(source, records), format=format_)


def _document(file: TextFile) -> Any:
    file.source.check_size(MAX_DOCUMENT_BYTES, "JSON (JSON Lines may be larger)")
    try:
        return _decode(_ASSIGNMENT.sub("", file.read().rstrip(BLANKS)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file.name} is not valid JSON: {error}") from None


def _lists_in(page: Any, path: str = "") -> Iterator[str]:
    """Yields the paths to a page's lists, for a message to offer."""
    for key, value in page.items() if isinstance(page, dict) else ():
        if isinstance(value, list) and value:
            yield path + key
        yield from _lists_in(value, f"{path}{key}.")


def has_a_value_on_each_line(file: TextFile) -> bool:
    start = file.read(MAX_LINE_CHARACTERS).strip(BLANKS)
    first, _, rest = start.replace("\r", "\n").partition("\n")
    try:
        is_record = isinstance(_decode(first), dict) if not rest else _decode(first) is not None
    except (ValueError, RecursionError):
        return False
    return is_record and (bool(rest) or file.source.content.suffix != ".json")


def _line_records(file: TextFile) -> Records:
    for number, line in enumerate(file.lines(), 1):
        try:
            if content := line.strip(BLANKS):
                yield number, _decode(content)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            raise UserError(
                f"{file.name}, row {number}: not JSON ({problem}): {line[:80]!r}"
            ) from None


def _records_in(source: Source, document: Any) -> list[Any]:
    """A list: bare, under one key, or in one of the forms in which pandas writes a table."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict):
        raise UserError(f'{source.name} must hold a list of records, as in [{{"text": "..."}}].')
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if {"columns", "data"} <= lists.keys():
        return [lists["columns"], *lists["data"]]
    if label_studio.is_task(source, document):
        return [document]
    keyed = [
        k for k, rows in lists.items() if isinstance(rows[0], dict) and source.has_key(rows[0])
    ]
    values = list(document.values())
    if source.has_key(document):
        if all(isinstance(column, dict) for column in values):
            index = dict.fromkeys(row for column in values for row in column)
            return [{name: cells.get(row) for name, cells in document.items()} for row in index]
        if len(lists) == len(values):
            if len(set(map(len, values))) > 1:
                raise UserError(f"{source.name}: its columns differ in length.")
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if not keyed:
            return [document]
    elif values and all(isinstance(row, dict) and source.has_key(row) for row in values):
        return [{"id": key} | row for key, row in document.items()]
    elif len(likely := keyed or list(lists)) == 1:
        return lists[likely[0]]
    if not (paths := list(_lists_in(document))):
        raise UserError(f'{source.name} must hold a list of records, as in [{{"text": "..."}}].')
    raise UserError(
        f"{source.name}: say which list holds the records, with --records: {', '.join(paths)[:200]}."
    )


def _rows(source: Source, records: Callable[[], Records]) -> Rows:
    def checked(kinds: Any) -> Records:
        for number, record in records():
            if not isinstance(record, kinds):
                shown = json.dumps(record)[:80]
                raise UserError(f"{source.name}, row {number}: not a record: {shown}")
            yield number, record

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in checked(dict | str):
            if isinstance(record, str):
                yield number, {source.key_columns[0]: record}
            elif label_studio.is_task(source, record):
                yield from ((number, row) for row in label_studio.rows_of(source, number, record))
            else:
                yield number, record

    if isinstance(next(records(), (0, None))[1], list):
        return read_grid(source, checked(list))
    # A first pass, since any record may bring a new key.
    columns = checked_columns(source.name, list(dict.fromkeys(k for _, r in objects() for k in r)))
    rows = ((number, list(map(record.get, columns))) for number, record in objects())
    return Rows(source, columns, rows)
