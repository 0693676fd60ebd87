"""Parquet, and plain text with one text a line."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ...core.corpus_spec import SourceFile
from ...core.errors import UserError, first_line
from .decoding import encoding_of, lines
from .delimited import read_delimited
from .rows import Numbered, Rows, checked_columns, has_key


def read_lines(path: Path, source: SourceFile, key_columns: list[str]) -> Rows:
    encoding = source.encoding or encoding_of(path)
    first = next((line for line in lines(path, encoding) if line.strip()), "")
    # Excel's "Text" and "Unicode Text" are tables with tabs.
    if source.delimiter or any(d in first and has_key(first.split(d), key_columns) for d in "\t;"):
        return read_delimited(path, source, key_columns)
    rows = ((n, [line.rstrip("\r\n")]) for n, line in enumerate(lines(path, encoding), 1))
    return Rows(str(path), key_columns[:1], rows)


def read_parquet(path: Path, source: SourceFile, key_columns: list[str]) -> Rows:
    def rows() -> Iterator[Numbered]:
        number = 1
        try:
            while len(part := scan.slice(number - 1, 100_000).collect()):
                yield from enumerate(part.iter_rows(), number)
                number += len(part)
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{path} is damaged after row {number}: {first_line(error)}") from None

    try:
        scan = pl.scan_parquet(path, glob=False)
        schema = scan.collect_schema()
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{path} cannot be read as Parquet: {first_line(error)}") from None
    return Rows(str(path), checked_columns(str(path), schema.names()), rows(), schema=schema)
