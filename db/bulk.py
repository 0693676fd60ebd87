"""Bulk writes and reads with COPY, and bulk reads of arrays."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from psycopg import sql
from sqlalchemy import ColumnElement, Connection, Table

from ..core.chunked import ChunkedTable, chunk_rows
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ..workspace.files import spilling_shelf
from .connection import transaction

_ROWS_PER_WRITE = 50_000
_FLAGS = {"t": PRESENT, "f": ABSENT, "NULL": NOT_ANNOTATED}


def copy_frame(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    """Appends a frame to the table's columns of the same names. Arrays hold numbers or booleans."""
    arrays = [
        pl.concat_str(
            pl.lit("{"),
            pl.col(name)
            .cast(pl.List(pl.String))
            .list.eval(pl.element().fill_null("NULL"))
            .list.join(","),
            pl.lit("}"),
        ).alias(name)
        for name, kind in frame.schema.items()
        if kind.is_nested()
    ]
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, frame.columns))
    )
    driver = connection.connection.driver_connection
    assert driver
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for part in frame.iter_slices(_ROWS_PER_WRITE):
            copy.write(part.with_columns(arrays).write_csv(include_header=False))


def read_chunks(select: str, schema: dict[str, Any], **values: Any) -> Iterator[pl.DataFrame]:
    """Several times as fast as fetching rows. Values stand as %(name)s, and a boolean as 0 or 1."""
    statement = f"COPY ({select}) TO STDOUT (FORMAT csv, HEADER)".encode()
    with transaction() as connection:
        driver = connection.connection.driver_connection
        assert driver
        with driver.cursor() as cursor, cursor.copy(statement, values) as copy:
            rows, count = iter(copy), chunk_rows()  # Postgres sends each row on its own.
            header = next(rows)
            while count == chunk_rows():
                lines = [header, *islice(rows, count)]
                count = len(lines) - 1
                yield pl.read_csv(b"".join(lines), schema=schema, has_header=False, skip_rows=1)


def read_chunked(select: str, schema: dict[str, Any], **values: Any) -> ChunkedTable:
    return ChunkedTable.shelved(read_chunks(select, schema, **values), spilling_shelf())


def replace_rows(
    connection: Connection, table: Table, old: ColumnElement[bool], new: list[dict[str, Any]]
) -> None:
    connection.execute(table.delete().where(old))
    if new:
        connection.execute(table.insert(), new)


def matrix(arrays: Sequence[str]) -> np.ndarray:
    """From arrays of labels selected as text. They repeat, so each is parsed once and not once a row."""
    places: dict[str, int] = {}
    rows = [places.setdefault(array, len(places)) for array in arrays]
    cells = (filter(None, array.strip("{}").split(",")) for array in places)
    return np.array([[_FLAGS[cell] for cell in row] for row in cells], np.int8)[rows]
