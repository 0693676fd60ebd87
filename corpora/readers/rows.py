"""What every reader takes and returns, and the conversion of its rows into tables of text."""

import gc
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from math import isnan
from typing import Any

import polars as pl

from ...core.chunked import ChunkedTable, chunk_rows
from ...core.errors import EmptyFile, UserError
from ...core.labels import normalize_name
from ...core.spill_buffer import SpillBuffer
from ...core.wording import format_list
from ...workspace.addresses import MAX_FILE_BYTES
from ...workspace.files import disk_spill_buffer
from ...workspace.progress import log
from ..dotted_paths import path_splits, paths_in
from ..formats.spec import ExportFormat
from ..spec import Dialect
from ..table import ROW, USUAL_TEXT_NAMES, Table
from .bookmark import Bookmark
from .packing import Content

NumberedRow = tuple[int, Sequence[Any]]
"""A row's number, as the user's editor or spreadsheet shows it, and its cells."""
MAX_COLUMNS = 2000
BLANKS = "\x1a\ufeff \t\r\n\xa0"
"""White space, the byte order mark and the end-of-file character of DOS."""
_CHUNK_ROWS = 10_000
_MAX_KEY_CHARACTERS = 500
_MAX_EXACT_FLOAT = 1e16


@dataclass(frozen=True)
class Source:
    """A file to read, with all that a reader needs to know about it."""

    content: Content
    name: str
    """The file's name in messages."""
    dialect: Dialect
    key_columns: list[str]
    """The column names that identify the header row. The first is that of the text column."""
    named_columns: Sequence[str] = ()
    """The other columns that the user's options name."""
    formats: Sequence[ExportFormat] = ()
    """The export formats that the file may have."""
    encodings: dict[str, str] = field(default_factory=dict)
    """The encoding in which each file was last read, by name. Reading this file updates it."""
    notices: list[str] = field(default_factory=list)
    """What the user should know about how the file was read. Complete after the last row."""
    start: Bookmark | None = None
    """Where an earlier reading ended, if only the rows that were appended since are wanted."""
    end: Bookmark = field(default_factory=Bookmark)
    """Where this reading ends. Complete after the last row."""

    @cached_property
    def _normalized_keys(self) -> set[str]:
        prefixes = [prefix for key in self.key_columns for prefix, _ in path_splits(key)]
        return {normalize_name(name) for name in (*self.key_columns, *prefixes)}

    def has_key_column(self, names: Iterable[Any]) -> bool:
        """Return whether any name is a key column, or the start of the dotted path to one."""
        return any(
            isinstance(name, str)
            and len(name) < _MAX_KEY_CHARACTERS
            and normalize_name(name) in self._normalized_keys
            for name in names
        )

    def is_header(self, cells: Sequence[Any]) -> bool:
        """Return whether a row names a key column, or the columns of a known export."""
        if self.has_key_column(cells):
            return True
        names = {cell.strip(BLANKS) for cell in cells if isinstance(cell, str)}
        headers = (header for format_ in self.formats for header in format_.headers())
        return any(names.issuperset(header) for header in headers)

    def is_text_column(self, name: str) -> bool:
        """Return whether this is the text column that the user named, or else a usual one."""
        text_column = self.key_columns[0]
        accepted = USUAL_TEXT_NAMES if text_column == "text" else [text_column]
        return normalize_name(name) in map(normalize_name, accepted)

    def check_size(self, limit: int, description: str) -> None:
        """Refuse the file if it unpacks to more than `limit`, the lower limit of one format."""
        # Opening the file counted its bytes up to MAX_FILE_BYTES, and that count is reused.
        check_size(self.name, self.content.size(MAX_FILE_BYTES), limit, description)


@dataclass(frozen=True)
class Rows:
    """An open file's columns and its stream of rows, which can be consumed only once."""

    source: Source
    columns: list[str]
    numbered: Iterator[NumberedRow]
    delimiter: str = ","
    """The delimiter to use when the rows are written back as CSV."""
    schema: Mapping[str, Any] = field(default_factory=dict)
    """The polars types of the columns, where the file declares them."""
    format: ExportFormat | None = None
    """The export format that the file was recognised as."""
    copies: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column that the export format added, the paths that it was copied from."""
    postprocessors: Sequence[Callable[[Table], Table]] = ()
    """Changes that need the whole table. `table` applies them, and `chunks` does not."""
    appended: Iterator[NumberedRow] | None = None
    """The rows after `source.start`, if there is one and the reader can resume from it."""

    def chunks(self, size: int = _CHUNK_ROWS) -> Iterator[tuple[Table, list[Sequence[Any]]]]:
        """Yield each chunk of rows as a table of text, and as the values that the file holds."""
        for frame, values in self._frames(size):
            yield Table(self.source.name, ChunkedTable.from_frame(frame)), values

    def table(self, buffer: SpillBuffer | None = None) -> Table:
        """Read all rows into a table of text whose cells are kept in `buffer`, and log the notices."""
        frames = (frame for frame, _ in self._frames(chunk_rows()))
        table = Table(
            self.source.name, ChunkedTable.from_chunks(frames, buffer or disk_spill_buffer())
        )
        for postprocess in self.postprocessors:
            table = postprocess(table)
        self.log_notices()
        return table

    def log_notices(self) -> None:
        """Log the notices about how the file was read."""
        for notice in self.source.notices:
            log.warning("%s: %s.", self.source.name, notice)

    def _frames(self, size: int) -> Iterator[tuple[pl.DataFrame, list[Sequence[Any]]]]:
        key_names = set(map(normalize_name, self.source.key_columns))
        key_columns = [column for column in self.columns if normalize_name(column) in key_names]
        has_rows = False
        while True:
            with garbage_collection_paused():
                numbers, values = _take_filled_rows(self.numbered, size)
                if not values:
                    break
                frame = self._text_frame(numbers, values, key_columns)
            has_rows = True
            yield frame, values
        if not has_rows:
            raise EmptyFile(f"{self.source.name} has no rows of data.")

    def _text_frame(
        self, numbers: list[int], values: list[Sequence[Any]], key_columns: list[str]
    ) -> pl.DataFrame:
        """Convert rows into columns of text, and add their numbers as the column `ROW`."""
        name = self.source.name
        cells_by_column = dict(zip(self.columns, zip(*values, strict=True), strict=True))
        for column in key_columns:
            _check_not_nested(name, column, cells_by_column[column], numbers)
        try:
            columns = {column: text_series(cells) for column, cells in cells_by_column.items()}
        except UnicodeEncodeError as error:
            bad_number = next(
                number
                for number, cells in zip(numbers, values, strict=True)
                if error.object in map(cell_text, cells)
            )
            raise UserError(
                f"{name}, row {bad_number}: half an emoji (a lone surrogate) is not text."
            ) from None
        return pl.DataFrame(columns | {ROW: pl.Series(numbers, dtype=pl.Int64)})


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Pause the cycle collector, which a chunk's many small lists would make scan all objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _take_filled_rows(
    rows: Iterator[NumberedRow], count: int
) -> tuple[list[int], list[Sequence[Any]]]:
    """Consume the next `count` rows that are not empty, and return their numbers and cells."""
    numbers, values = [], []
    for number, cells in rows:
        if not is_empty(cells):
            numbers.append(number)
            values.append(cells)
            if len(values) == count:
                break
    return numbers, values


def _check_not_nested(name: str, column: str, cells: Sequence[Any], numbers: list[int]) -> None:
    if {dict, list}.isdisjoint(map(type, cells)):
        return
    index = next(index for index, cell in enumerate(cells) if isinstance(cell, dict | list))
    message = f"{name}, row {numbers[index]}: '{column}' holds a list or a record, not text."
    paths = paths_in(column, [cells[index]])
    if paths:
        message += f"\nName one of its fields: {format_list(paths)}."
    raise UserError(message)


def text_series(cells: Sequence[Any]) -> pl.Series:
    """Return `cell_text` of each value."""
    is_all_text = set(map(type, cells)) == {str}
    return pl.Series(cells if is_all_text else list(map(cell_text, cells)), dtype=pl.String)


def cell_text(value: Any) -> str | None:
    """Return a cell's value as text, or None for a missing value or NaN.

    Whole floats have no decimals, midnight is a plain date, and booleans and containers are JSON.
    """
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float):
        if isnan(value):
            return None
        is_whole = value.is_integer() and abs(value) < _MAX_EXACT_FLOAT
        return f"{value:.0f}" if is_whole else repr(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_empty(cells: Iterable[Any]) -> bool:
    """Return whether every cell is missing or blank."""
    for cell in cells:  # noqa: SIM110 - this runs for every row, and `all` takes four times as long
        if cell is not None and (not isinstance(cell, str) or cell.strip(BLANKS)):
            return False
    return True


def check_columns(name: str, columns: list[str]) -> None:
    """Refuse a file with too many columns, or with two of the same name."""
    if len(columns) > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit.")
    for column in columns:
        if columns.count(column) > 1:
            raise UserError(f"{name} has two columns named '{column[:60]}'. Rename one.")


def check_size(name: str, size: int, limit: int, description: str) -> None:
    """Refuse a size in bytes above `limit`. `description` says what has it, as in "a workbook"."""
    if size > limit:
        raise UserError(
            f"{name} is over the limit of {limit // 2**20:,} MB for {description}. Split it."
        )
