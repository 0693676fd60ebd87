"""Bulk writes and reads, most of them through Postgres's COPY."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from psycopg import sql
from sqlalchemy import ColumnElement, Connection, Table

from ..core.chunked import ChunkedTable, chunk_rows
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ..workspace.files import disk_spill_buffer
from .connection import transaction

_ROWS_PER_WRITE = 50_000
_LABEL_VALUES = {"t": PRESENT, "f": ABSENT, "NULL": NOT_ANNOTATED}


def copy_frame(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    """Append a frame to the table's columns of the same names. Lists must hold numbers or booleans."""
    arrays = [_as_array_literal(name) for name, dtype in frame.schema.items() if dtype.is_nested()]
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, frame.columns))
    )
    driver = connection.connection.driver_connection
    assert driver
    with driver.cursor() as cursor, cursor.copy(statement) as copy:
        for part in frame.iter_slices(_ROWS_PER_WRITE):
            copy.write(part.with_columns(arrays).write_csv(include_header=False))


def _as_array_literal(column: str) -> pl.Expr:
    """Return an expression that writes a list column as Postgres arrays, such as `{1,NULL}`."""
    elements = pl.col(column).cast(pl.List(pl.String)).list.eval(pl.element().fill_null("NULL"))
    return pl.concat_str(pl.lit("{"), elements.list.join(","), pl.lit("}")).alias(column)


def read_chunks(select: str, schema: dict[str, Any], **values: Any) -> Iterator[pl.DataFrame]:
    """Yield a query's rows as frames of bounded size, several times faster than fetching rows.

    Args:
        select: The query, with parameters written as `%(name)s`. It must select booleans as 0 or 1.
        schema: The Polars type of each column, in the query's order.
        **values: The query's parameters.

    Yields:
        At least one frame. The last may be empty.
    """
    statement = f"COPY ({select}) TO STDOUT (FORMAT csv, HEADER)".encode()
    with transaction() as connection:
        driver = connection.connection.driver_connection
        assert driver
        with driver.cursor() as cursor, cursor.copy(statement, values) as copy:
            rows = iter(copy)  # Postgres sends each row as a message of its own.
            header = next(rows)
            count = chunk_rows()
            while count == chunk_rows():
                lines = [header, *islice(rows, count)]
                count = len(lines) - 1
                yield pl.read_csv(b"".join(lines), schema=schema, has_header=False, skip_rows=1)


def read_chunked(select: str, schema: dict[str, Any], **values: Any) -> ChunkedTable:
    """Read a query as `read_chunks` does, into a table that spills to disk when it is large."""
    return ChunkedTable.from_chunks(read_chunks(select, schema, **values), disk_spill_buffer())


def replace_rows(
    connection: Connection, table: Table, old: ColumnElement[bool], new: list[dict[str, Any]]
) -> None:
    """Delete the table's rows that meet the condition `old`, and insert the rows `new`."""
    connection.execute(table.delete().where(old))
    if new:
        connection.execute(table.insert(), new)


def parse_label_arrays(arrays: Sequence[str]) -> np.ndarray:
    """Parse Postgres arrays of labels, such as `{t,f,NULL}`, into a matrix of (texts, emotions).

    Few of the arrays are distinct, so each distinct one is parsed only once.
    """
    distinct: dict[str, int] = {}
    indices = [distinct.setdefault(array, len(distinct)) for array in arrays]
    distinct_rows = [
        [_LABEL_VALUES[cell] for cell in array.strip("{}").split(",") if cell] for array in distinct
    ]
    return np.array(distinct_rows, np.int8)[indices]
