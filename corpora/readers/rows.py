"""Rows as a file holds them, and their way into tables of text."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import islice
from typing import Any

import polars as pl

from ...core.chunked import ChunkedTable, chunk_rows
from ...core.errors import EmptyFile, UserError
from ...core.labels import normalize_name
from ...core.shelf import Shelf
from ...core.wording import format_list
from ...workspace.files import spilling_shelf
from ...workspace.progress import log
from ..formats.spec import ExportFormat
from ..nested import paths_in, splits
from ..spec import Dialect
from ..table import ROW, USUAL_TEXT_NAMES, Table
from .packing import Content

Numbered = tuple[int, Sequence[Any]]
MAX_COLUMNS = 2000
BLANKS = "\x1a\ufeff \t\r\n\xa0"
_CHUNK_ROWS = 10_000
_LAST_EXACT_FLOAT = 1e16


@dataclass(frozen=True)
class Source:
    content: Content
    name: str
    dialect: Dialect
    key_columns: list[str]
    """The names by which the header is known. The first is that of the texts."""
    named_columns: Sequence[str] = ()
    """The other columns that options name."""
    formats: Sequence[ExportFormat] = ()
    """The exports that the file may be."""
    encodings: dict[str, str] = field(default_factory=dict)
    """By files' names, the encodings that they were last read in. Reading this one updates it."""
    notices: list[str] = field(default_factory=list)
    """What the user should know about how it was read. Complete after the last row."""

    def has_key(self, cells: Iterable[Any]) -> bool:
        """Whether one of these names is a key column, or the start of the path to one."""
        keys = {normalize_name(key) for key in self.key_columns}
        keys |= {normalize_name(start) for key in self.key_columns for start, _ in splits(key)}
        return any(isinstance(c, str) and len(c) < 500 and normalize_name(c) in keys for c in cells)

    def is_header(self, cells: Sequence[Any]) -> bool:
        """Whether these cells name a key column, or the columns of a known export."""
        names = {cell.strip(BLANKS) for cell in cells if isinstance(cell, str)}
        sets = (each for format_ in self.formats for each in format_.headers())
        return self.has_key(cells) or any(map(names.issuperset, sets))

    def is_text_column(self, name: str) -> bool:
        """Whether this is the column that the user named for the texts, or else a usual one."""
        named = self.key_columns[0]
        return normalize_name(name) in map(
            normalize_name, USUAL_TEXT_NAMES if named == "text" else [named]
        )

    def check_size(self, limit: int, what: str) -> None:
        """Refuses a file that is over the limit once it is unpacked."""
        check_size(self.name, self.content.size(limit), limit, what)


@dataclass(frozen=True)
class Rows:
    source: Source
    columns: list[str]
    numbered: Iterator[Numbered]
    delimiter: str = ","
    schema: Mapping[str, Any] = field(default_factory=dict)
    """The polars types of the columns that the file gives one."""
    format: ExportFormat | None = None
    """The export that the file was recognised as."""
    copies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column that the export's description added, the paths that it was copied from."""
    finishing: Sequence[Callable[[Table], Table]] = ()
    """The changes that `table` makes. `chunks` gives the rows without them."""

    def chunks(self, size: int = _CHUNK_ROWS) -> Iterator[tuple[Table, list[Sequence[Any]]]]:
        """Yields each run of rows as a table of text, and as the values that the file held."""
        for frame, values in self._frames(size):
            yield Table(self.source.name, ChunkedTable.of(frame)), values

    def _frames(self, size: int) -> Iterator[tuple[pl.DataFrame, list[Sequence[Any]]]]:
        name, empty = self.source.name, True
        wanted = set(map(normalize_name, self.source.key_columns))
        keys = [column for column in self.columns if normalize_name(column) in wanted]
        filled = (row for row in self.numbered if not is_empty(row[1]))
        while chunk := list(islice(filled, size)):
            empty = False
            numbers, values = [row[0] for row in chunk], [row[1] for row in chunk]
            cells = dict(zip(self.columns, zip(*values, strict=True), strict=True))
            for key in keys:
                _check_not_nested(name, key, cells[key], numbers)
            try:
                columns = {column: _as_text(each) for column, each in cells.items()}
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
        table = Table(self.source.name, ChunkedTable.shelved(frames, shelf or spilling_shelf()))
        for finish in self.finishing:
            table = finish(table)
        self.announce()
        return table

    def announce(self) -> None:
        for notice in self.source.notices:
            log.warning("%s: %s.", self.source.name, notice)


def _check_not_nested(name: str, column: str, cells: Sequence[Any], numbers: list[int]) -> None:
    if {dict, list}.isdisjoint(map(type, cells)):
        return
    at = next(at for at, cell in enumerate(cells) if isinstance(cell, dict | list))
    paths = paths_in(column, [cells[at]])
    raise UserError(
        f"{name}, row {numbers[at]}: '{column}' holds a list or a record, not text."
        + f"\nName one of its fields: {format_list(paths)}." * bool(paths)
    )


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
