"""Rows as a file holds them, and their way into tables of text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from ...core.chunked import Chunked, chunk_rows
from ...core.corpus_spec import Dialect
from ...core.errors import EmptyFile, UserError
from ...core.labels import fold
from ...core.shelf import Shelf
from ...runtime.progress import log
from ...runtime.spilling import spilling_shelf
from ..table import ROW, Table

Numbered = tuple[int, Sequence[Any]]
MAX_COLUMNS = 2000
BLANKS = "\x1a\ufeff \t\r\n\xa0"
_CHUNK_ROWS = 10_000
_LAST_EXACT_FLOAT = 1e16


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    dialect: Dialect
    key_columns: list[str]
    encodings: dict[str, str] = field(default_factory=dict)
    """By files' names, the encodings that they were last read in. Reading this one updates it."""
    notices: list[str] = field(default_factory=list)
    """What the user should know about how it was read. Complete after the last row."""

    def has_key(self, cells: Iterable[Any]) -> bool:
        keys = set(map(fold, self.key_columns))
        return any(isinstance(c, str) and len(c) < 500 and fold(c) in keys for c in cells)


@dataclass(frozen=True)
class Rows:
    source: Source
    columns: list[str]
    numbered: Iterator[Numbered]
    delimiter: str = ","
    schema: pl.Schema | None = None
    """The column types, where the format has them."""

    def chunks(self, size: int = _CHUNK_ROWS) -> Iterator[tuple[Table, list[Sequence[Any]]]]:
        """Yields each run of rows as a table of text, and as the values that the file held."""
        for frame, values in self._frames(size):
            yield Table(self.source.name, Chunked.of(frame)), values

    def _frames(self, size: int) -> Iterator[tuple[pl.DataFrame, list[Sequence[Any]]]]:
        name, empty = self.source.name, True
        filled = (row for row in self.numbered if not is_empty(row[1]))
        while chunk := list(islice(filled, size)):
            empty = False
            numbers, values = [row[0] for row in chunk], [row[1] for row in chunk]
            cells = zip(self.columns, zip(*values, strict=True), strict=True)
            try:
                columns = {column: _as_text(each) for column, each in cells}
            except UnicodeEncodeError as error:
                rows = (n for n, row in chunk if any(cell_text(c) == error.object for c in row))
                raise UserError(
                    f"{name}, row {next(rows)}: half an emoji (a lone surrogate) is not text."
                ) from None
            yield pl.DataFrame(columns | {ROW: pl.Series(numbers)}), values
        if empty:
            raise EmptyFile(f"{name} has no rows of data.")

    def table(self, shelf: Shelf | None = None) -> Table:
        frames = (frame for frame, _ in self._frames(chunk_rows()))
        frame = Chunked.shelved(frames, shelf or spilling_shelf())
        self.announce()
        return Table(self.source.name, frame)

    def announce(self) -> None:
        for notice in self.source.notices:
            log.warning("%s: %s.", self.source.name, notice)


def _as_text(cells: Sequence[Any]) -> pl.Series:
    all_text = set(map(type, cells)) == {str}
    return pl.Series(cells if all_text else list(map(cell_text, cells)), dtype=pl.String)


def cell_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float):
        is_whole = value.is_integer() and abs(value) < _LAST_EXACT_FLOAT
        return None if value != value else f"{value:.0f}" if is_whole else repr(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_empty(cells: Iterable[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 - this runs for every row, and `all` takes four times as long
        if cell is not None and (not isinstance(cell, str) or cell.strip(BLANKS)):
            return False
    return True


def checked_columns(name: str, columns: list[str]) -> list[str]:
    if len(columns) > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit.")
    if repeated := [column for column in columns if columns.count(column) > 1]:
        raise UserError(f"{name} has two columns named '{repeated[0][:60]}'. Rename one.")
    return columns


def check_size(name: str, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UserError(f"{name} is over the limit of {limit // 2**20:,} MB for {what}. Split it.")
