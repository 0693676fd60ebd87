"""JSON and JSON Lines."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...core.corpus_spec import SourceFile
from ...core.errors import UserError
from .decoding import encoding_of, lines
from .rows import Rows, check_size, checked_columns, has_key

MAX_DOCUMENT_BYTES = 2**30
Records = Iterator[tuple[int, Any]]


def read_json(path: Path, source: SourceFile, key_columns: list[str]) -> Rows:
    encoding = source.encoding or encoding_of(path)
    with path.open("rb") as file:
        is_list = file.read(100).lstrip(BOM_UTF8).lstrip().startswith(b"[")
    if path.suffix.lower() != ".json" and not is_list:
        return _rows(path, lambda: _line_records(path, encoding), key_columns)
    check_size(path, path.stat().st_size, MAX_DOCUMENT_BYTES, "JSON (JSON Lines may be larger)")
    try:
        document = json.loads(path.read_bytes().decode(encoding).lstrip("\ufeff"), strict=False)
    except (ValueError, LookupError, RecursionError) as error:
        if getattr(error, "msg", "") == "Extra data":  # JSON Lines under the other name
            return _rows(path, lambda: _line_records(path, encoding), key_columns)
        raise UserError(f"{path} is not valid JSON: {error}") from None
    records = _document_records(path, document, key_columns)
    return _rows(path, lambda: enumerate(records, 1), key_columns)


def _line_records(path: Path, encoding: str) -> Records:
    for number, line in enumerate(lines(path, encoding), 1):
        try:
            if line.strip("\x1a \t\r\n"):
                yield number, json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", error)
            raise UserError(f"{path}, row {number}: not JSON ({problem}): {line[:80]!r}") from None


def _document_records(path: Path, document: Any, key_columns: list[str]) -> list[Any]:
    """A list of records, bare or under one key, or one of the ways in which pandas writes a table."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        values = list(document.values())
        if {"columns", "data"} <= document.keys():
            return [dict(zip(document["columns"], row, strict=False)) for row in document["data"]]
        if has_key(document, key_columns):
            if all(isinstance(column, dict) for column in values):
                labels = dict.fromkeys(label for column in values for label in column)
                return [
                    {name: cells.get(row) for name, cells in document.items()} for row in labels
                ]
            if not all(isinstance(column, list) for column in values):
                return [document]
            if len(set(map(len, values))) > 1:
                raise UserError(f"{path}: its columns differ in length.")
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
        if values and all(isinstance(row, dict) and has_key(row, key_columns) for row in values):
            return [{"id": key} | row for key, row in document.items()]
        lists = [value for value in values if isinstance(value, list) and value]
        lists = [rows for rows in lists if isinstance(rows[0], dict)] or lists
        if len(lists) == 1:
            return lists[0]
    raise UserError(f'{path} must hold one list of records, as in [{{"text": "..."}}].')


def _rows(path: Path, records: Callable[[], Records], key_columns: list[str]) -> Rows:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if not isinstance(record, dict | str):
                raise UserError(f"{path}, row {number}: not a record: {json.dumps(record)[:80]}")
            yield number, {key_columns[0]: record} if isinstance(record, str) else record

    # A first pass, since any record may bring a new key.
    columns = checked_columns(str(path), list(dict.fromkeys(k for _, r in objects() for k in r)))
    return Rows(str(path), columns, ((n, [r.get(c) for c in columns]) for n, r in objects()))
