"""Parquet."""

from collections.abc import Iterator

import polars as pl

from ...core.errors import UserError, first_line
from .rows import Numbered, Rows, Source, checked_columns


def read_parquet(source: Source) -> Rows:
    def rows() -> Iterator[Numbered]:
        number = 1
        try:
            while len(part := scan.slice(number - 1, 100_000).collect()):
                yield from enumerate(part.iter_rows(), number)
                number += len(part)
        except pl.exceptions.PolarsError as error:
            raise UserError(
                f"{source.name} is damaged after row {number}: {first_line(error)}"
            ) from None

    try:
        with source.content.seekable() as file:
            scan = pl.scan_parquet(file)
        schema = scan.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{source.name} cannot be read as Parquet: {first_line(error)}") from None
    return Rows(source, checked_columns(source.name, schema.names()), rows(), schema=schema)
