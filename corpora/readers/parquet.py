"""Reading Parquet files."""

from collections.abc import Iterator

import polars as pl

from ...core.errors import UserError, first_line
from .rows import NumberedRow, Rows, Source, check_columns

_SLICE_ROWS = 100_000


def read_parquet(source: Source) -> Rows:
    """Read a Parquet file a slice at a time, and keep the types of its columns."""
    try:
        with source.content.open_seekable() as file:
            scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{source.name} cannot be read as Parquet: {first_line(error)}") from None
    check_columns(source.name, schema.names())
    return Rows(source, schema.names(), _numbered_rows(source.name, scan), schema=schema)


def _numbered_rows(name: str, scan: pl.LazyFrame) -> Iterator[NumberedRow]:
    number = 1
    try:
        while True:
            part = scan.slice(number - 1, _SLICE_ROWS).collect()
            if not len(part):
                return
            yield from enumerate(part.iter_rows(), number)
            number += len(part)
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{name} is damaged after row {number}: {first_line(error)}") from None
