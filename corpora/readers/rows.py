"""Rows as a file holds them, and their way into tables of text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from ...core.errors import UserError
from ...core.labels import fold
from ..table import ROW, Table

Numbered = tuple[int, Sequence[Any]]
HEADER_SEARCH_ROWS = 50
MAX_COLUMNS = 2000
_CHUNK_ROWS = 10_000


@dataclass(frozen=True)
class Rows:
    name: str
    columns: list[str]
    numbered: Iterator[Numbered]
    delimiter: str = ","
    schema: pl.Schema | None = None
    """The column types, where the format has them."""

    def chunks(self, size: int = _CHUNK_ROWS) -> Iterator[tuple[Table, list[Sequence[Any]]]]:
        """Yields each run of rows as a table of text, and as the values that the file held."""
        filled = (row for row in self.numbered if not is_empty(row[1]))
        empty = True
        while chunk := list(islice(filled, size)):
            empty = False
            numbers, values = [row[0] for row in chunk], [row[1] for row in chunk]
            cells = zip(self.columns, zip(*values, strict=True), strict=True)
            try:
                columns = {n: pl.Series(list(map(cell_text, c)), dtype=pl.String) for n, c in cells}
            except UnicodeEncodeError as error:
                rows = (n for n, row in chunk if any(cell_text(c) == error.object for c in row))
                raise UserError(
                    f"{self.name}, row {next(rows)}: half an emoji (a lone surrogate) is not text."
                ) from None
            yield Table(self.name, pl.DataFrame(columns | {ROW: pl.Series(numbers)})), values
        if empty:
            raise UserError(f"{self.name} has no rows of data.")

    def table(self) -> Table:
        return Table(self.name, pl.concat(table.frame for table, _ in self.chunks()))


def cell_text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float):
        return None if value != value else f"{value:.0f}" if value.is_integer() else repr(value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_empty(cells: Iterable[Any]) -> bool:
    return all(
        cell is None or (isinstance(cell, str) and not cell.strip("\x1a\ufeff \t\r\n\xa0"))
        for cell in cells
    )


def has_key(cells: Iterable[Any], key_columns: list[str]) -> bool:
    keys = set(map(fold, key_columns))
    return any(isinstance(cell, str) and len(cell) < 500 and fold(cell) in keys for cell in cells)


def under_header(
    name: str, grid: Iterator[Numbered], key_columns: list[str]
) -> tuple[list[str], Iterator[Numbered]]:
    """Skips any titles above the header, and checks each row below it against the header."""
    top = list(islice((row for row in grid if not is_empty(row[1])), HEADER_SEARCH_ROWS))
    if not top:
        raise UserError(f"{name} is empty.")
    widths = [sum(not is_empty([cell]) for cell in cells) for _, cells in top]
    candidates = [at for at, (_, cells) in enumerate(top) if has_key(cells, key_columns)]
    # A title may be the very word that is looked for. Without any header, the likeliest row is
    # taken, so that the error about the missing column can name the columns that there are.
    wide = [at for at in candidates or range(len(top)) if widths[at] > 1]
    at = next(iter(wide or candidates), 0)
    header = [(cell_text(cell) or "").replace("\ufeff", "").strip() for cell in top[at][1]]
    while not header[-1]:
        header.pop()
    columns = checked_columns(name, [cell or f"column_{n}" for n, cell in enumerate(header, 1)])
    return columns, _even(name, len(columns), chain(top[at + 1 :], grid))


def checked_columns(name: str, columns: list[str]) -> list[str]:
    if len(columns) > MAX_COLUMNS:
        raise UserError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit.")
    if repeated := [column for column in columns if columns.count(column) > 1]:
        raise UserError(f"{name} has two columns named '{repeated[0][:60]}'. Rename one.")
    return columns


def _even(name: str, width: int, grid: Iterator[Numbered]) -> Iterator[Numbered]:
    for number, cells in grid:
        if len(cells) == width:
            yield number, cells
        elif len(cells) > width and is_empty(cells[width:]):
            yield number, cells[:width]
        elif not is_empty(cells):
            shown = " | ".join(cell_text(cell) or "" for cell in cells)[:100]
            raise UserError(
                f"{name}, row {number}: {len(cells)} cells under a header of {width}: {shown!r}.\n"
                "A text that holds the delimiter or a line break needs double quotes around it."
            )


def check_size(path: Path, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise UserError(f"{path} is over the limit of {limit // 2**20:,} MB for {what}. Split it.")
