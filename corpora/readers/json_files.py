"""Reading JSON and JSON Lines files.

A page is one top-level JSON value: the whole document, or one line of JSON Lines. It is a record
itself, or holds a list of records, as the response of an API does.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any

from ...core.errors import UserError, suggest_choices
from ...core.options import option
from ..dotted_paths import records_at
from ..formats.recognising import SAMPLE_PAGES, export_records, recognise_pages
from . import label_studio
from .bookmark import Bookmark
from .decoding import MAX_LINE_CHARACTERS, TextFile
from .header import read_grid
from .rows import BLANKS, NumberedRow, Rows, Source, check_columns

MAX_DOCUMENT_BYTES = 2**30
_JS_ASSIGNMENT = re.compile(r"\Awindow\.[\w.]+ = ")  # X's archive wraps its JSON in JavaScript.
NumberedValues = Iterator[tuple[int, Any]]
"""JSON values, each with its row number for messages."""


def _dict_with_unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, and refuse a repeated key, of which `json` would keep the last value."""
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key '{key[:60]}' is repeated")
            seen.add(key)
    return record


_decode = json.JSONDecoder(strict=False, object_pairs_hook=_dict_with_unique_keys).decode


def read_json(source: Source) -> Rows:
    """Read a JSON or JSON Lines file, with a row for each record and a column for each key."""
    file = TextFile(source)
    has_lines = is_json_lines(file)
    document = None if has_lines else _parse_whole(file)

    def pages(after: Bookmark | None = None) -> NumberedValues:
        return _parse_lines(file, after) if has_lines else iter([(1, document)])

    path = source.dialect.records
    first_pages = [page for _, page in islice(pages(), SAMPLE_PAGES)]
    format_ = recognise_pages(source.formats, first_pages, path)

    def records_in(page: Any) -> Iterable[Any]:
        if format_:
            return export_records(format_, page, path)
        if path:
            return [record for record, _ in records_at(page, path)]
        return [page] if has_lines else _find_records(source, page)

    def records(after: Bookmark | None = None) -> NumberedValues:
        for line_number, page in pages(after):
            if has_lines:
                yield from zip(repeat(line_number), records_in(page))
            else:
                yield from enumerate(records_in(page), 1)

    if path and not next(records(), None):
        known = dict.fromkeys(chain.from_iterable(map(_paths_to_lists, first_pages)))
        raise UserError(f"{source.name} has no list '{path}'. {suggest_choices(path, known)}")
    rows = _records_to_rows(source, records)
    if has_lines and not _are_lists(records(None)):
        file.allow_resuming(rows.columns, "JSON Lines")
    return replace(rows, format=format_)


def is_json_lines(file: TextFile) -> bool:
    """Return whether a file has a JSON value on each line, rather than one document."""
    start = file.read(MAX_LINE_CHARACTERS).strip(BLANKS)
    first_line, _, other_lines = start.replace("\r", "\n").partition("\n")
    try:
        first_value = _decode(first_line)
    except (ValueError, RecursionError):
        return False
    if other_lines:
        return first_value is not None
    return isinstance(first_value, dict) and file.source.content.suffix != ".json"


def _parse_whole(file: TextFile) -> Any:
    file.source.check_size(MAX_DOCUMENT_BYTES, "JSON (JSON Lines may be larger)")
    try:
        return _decode(_JS_ASSIGNMENT.sub("", file.read().rstrip(BLANKS)))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{file.name} is not valid JSON: {error}") from None


def _parse_lines(file: TextFile, after: Bookmark | None) -> NumberedValues:
    for number, line in file.numbered_lines(after):
        content = line.strip(BLANKS)
        if not content:
            continue
        try:
            yield number, _decode(content)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            raise UserError(
                f"{file.name}, row {number}: not JSON ({problem}): {line[:80]!r}"
            ) from None


def _paths_to_lists(page: Any, prefix: str = "") -> Iterator[str]:
    """Yield the dotted paths to a page's non-empty lists, to suggest in a message."""
    if not isinstance(page, dict):
        return
    for key, value in page.items():
        if isinstance(value, list) and value:
            yield prefix + key
        yield from _paths_to_lists(value, f"{prefix}{key}.")


def _find_records(source: Source, document: Any) -> list[Any]:
    """Return the records of a document that is no known export, or refuse if that is ambiguous."""
    if isinstance(document, list):
        return document
    records = _records_in_object(source, document) if isinstance(document, dict) else None
    if records is not None:
        return records
    paths = list(_paths_to_lists(document))
    if not paths:
        raise UserError(f'{source.name} must hold a list of records, as in [{{"text": "..."}}].')
    raise UserError(
        f"{source.name}: say which list holds the records, with {option('records')}: "
        f"{', '.join(paths)[:200]}."
    )


def _records_in_object(source: Source, document: dict[str, Any]) -> list[Any] | None:
    """Return the records of a JSON object, or None if it is not clear where they are.

    The object may be one record, hold a list under one key, or be a table as pandas writes it.
    """
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if {"columns", "data"} <= lists.keys():  # pandas' orient="split".
        return [lists["columns"], *lists["data"]]
    if label_studio.is_task(source, document):
        return [document]

    def is_record(value: Any) -> bool:
        return isinstance(value, dict) and source.has_key_column(value)

    keys_of_records = [key for key, items in lists.items() if is_record(items[0])]
    values = list(document.values())
    if is_record(document):
        if all(isinstance(column, dict) for column in values):  # pandas' orient="columns".
            index = dict.fromkeys(row for column in values for row in column)
            return [{name: cells.get(row) for name, cells in document.items()} for row in index]
        if len(lists) == len(values):  # A list for each column.
            if len(set(map(len, values))) > 1:
                raise UserError(f"{source.name}: its columns differ in length.")
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        return None if keys_of_records else [document]
    if values and all(map(is_record, values)):  # pandas' orient="index".
        return [{"id": key} | record for key, record in document.items()]
    likely_keys = keys_of_records or list(lists)
    return lists[likely_keys[0]] if len(likely_keys) == 1 else None


def _are_lists(records: NumberedValues) -> bool:
    """Return whether the records are lists of cells, going by the first."""
    _, first_record = next(records, (0, None))
    return isinstance(first_record, list)


def _records_to_rows(source: Source, records: Callable[[Bookmark | None], NumberedValues]) -> Rows:
    """Turn objects, strings or lists of cells into rows. Each call of `records` starts over."""

    def records_of_type(expected: Any, after: Bookmark | None = None) -> NumberedValues:
        for number, record in records(after):
            if not isinstance(record, expected):
                excerpt = json.dumps(record)[:80]
                raise UserError(f"{source.name}, row {number}: not a record: {excerpt}")
            yield number, record

    def objects(after: Bookmark | None) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records_of_type(dict | str, after):
            if isinstance(record, str):
                yield number, {source.key_columns[0]: record}
            elif label_studio.is_task(source, record):
                for row in label_studio.task_rows(source, number, record):
                    yield number, row
            else:
                yield number, record

    def rows(after: Bookmark | None) -> Iterator[NumberedRow]:
        return ((number, list(map(record.get, columns))) for number, record in objects(after))

    if _are_lists(records(None)):
        return read_grid(source, records_of_type(list))
    # The columns take a pass of their own, since any record may bring a new key.
    start = source.start
    keys = (key for _, record in objects(start) for key in record)
    columns = list(dict.fromkeys(chain(start.columns if start else (), keys)))
    check_columns(source.name, columns)
    return Rows(source, columns, rows(None), appended=start and rows(start))
