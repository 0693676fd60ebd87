"""Reading Parquet files."""

from collections.abc import Iterator

import polars as pl

from ...core.errors import UserError, first_line
from ..table import ROW
from .rows import BLANKS, NumberedRow, Rows, Source, check_columns

_SLICE_ROWS = 100_000


def read_parquet(source: Source) -> Rows:
    """Read a Parquet file a slice at a time, and keep the types of its columns."""
    scan, schema = _open(source)
    check_columns(source.name, schema.names())
    return Rows(source, schema.names(), _numbered_rows(source.name, scan), schema=schema)


def typed_frames(source: Source) -> Iterator[pl.DataFrame]:
    """Yield the rows that are not empty, in the file's own types and numbered in the column `ROW`.

    This is many times as fast as `read_parquet`, since no cell becomes a Python object.
    """
    scan, _ = _open(source)
    for number, part in _slices(source.name, scan):
        is_filled = pl.any_horizontal(map(_are_filled, part))
        numbers = pl.int_range(number, number + len(part)).alias(ROW)
        yield part.with_columns(numbers).filter(is_filled)


def _are_filled(cells: pl.Series) -> pl.Series:
    """Mark the cells that are neither missing nor blank."""
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        return cells.cast(pl.String).str.contains(f"[^{BLANKS}]").fill_null(False)
    return cells.is_not_null()


def _open(source: Source) -> tuple[pl.LazyFrame, pl.Schema]:
    try:
        with source.content.open_seekable() as file:
            scan = pl.scan_parquet(file)
        return scan, scan.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{source.name} cannot be read as Parquet: {first_line(error)}") from None


def _numbered_rows(name: str, scan: pl.LazyFrame) -> Iterator[NumberedRow]:
    for number, part in _slices(name, scan):
        yield from enumerate(part.iter_rows(), number)


def _slices(name: str, scan: pl.LazyFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yield the number of each slice's first row, and the slice."""
    number = 1
    try:
        while True:
            part = scan.slice(number - 1, _SLICE_ROWS).collect()
            if not len(part):
                return
            yield number, part
            number += len(part)
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{name} is damaged after row {number}: {first_line(error)}") from None
