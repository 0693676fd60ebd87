"""Bulk writes and reads, most of them through Postgres's COPY."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl
from psycopg import sql
from sqlalchemy import ColumnElement, Connection, Table, text

from ..core.chunked import chunk_rows
from .connection import driver_of, transaction

_ROWS_PER_WRITE = 50_000
_ELEMENTS_PER_WRITE = 200_000


def copy_frame(connection: Connection, table: str, frame: pl.DataFrame) -> None:
    """Append a frame to the table's columns of the same names. Lists must hold numbers or booleans."""
    arrays = [_as_array_literal(name) for name, dtype in frame.schema.items() if dtype.is_nested()]
    statement = sql.SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(
        sql.Identifier(*table.split(".")), sql.SQL(", ").join(map(sql.Identifier, frame.columns))
    )
    # Each element of an array becomes a string of its own on the way.
    elements = sum(dtype.size for dtype in frame.dtypes if isinstance(dtype, pl.Array))
    rows_per_write = min(_ROWS_PER_WRITE, _ELEMENTS_PER_WRITE // max(elements, 1))
    with driver_of(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for part in frame.iter_slices(rows_per_write):
            copy.write(part.with_columns(arrays).write_csv(include_header=False))


def _as_array_literal(column: str) -> pl.Expr:
    """Return an expression that writes a list column as Postgres arrays, such as `{1,NULL}`."""
    elements = pl.col(column).cast(pl.List(pl.String)).list.eval(pl.element().fill_null("NULL"))
    return pl.concat_str(pl.lit("{"), elements.list.join(","), pl.lit("}")).alias(column)


def read_chunks(select: str, schema: dict[str, Any], **values: Any) -> Iterator[pl.DataFrame]:
    """Yield a query's rows as `copy_chunks` does, in a transaction of their own."""
    with transaction() as connection:
        yield from copy_chunks(connection, select, schema, **values)


def copy_chunks(
    connection: Connection, select: str, schema: dict[str, Any], **values: Any
) -> Iterator[pl.DataFrame]:
    """Yield a query's rows as frames of bounded size, several times faster than fetching rows.

    Args:
        connection: A connection, which is busy until the last frame has been taken.
        select: The query, with parameters written as `%(name)s`. It must select booleans as 0 or 1.
        schema: The Polars type of each column, in the query's order.
        **values: The query's parameters.

    Yields:
        At least one frame. The last may be empty.
    """
    statement = f"COPY ({select}) TO STDOUT (FORMAT csv, HEADER)".encode()
    with driver_of(connection).cursor() as cursor, cursor.copy(statement, values) as copy:
        rows = iter(copy)  # Postgres sends each row as a message of its own.
        header = next(rows)
        count = chunk_rows()
        while count == chunk_rows():
            lines = [header, *islice(rows, count)]
            count = len(lines) - 1
            yield pl.read_csv(b"".join(lines), schema=schema, has_header=False, skip_rows=1)


def analyze_if_grown(connection: Connection, table: str, *columns: str) -> None:
    """Update the planner's statistics on a table, unless it is large and has hardly grown.

    Autovacuum would do so too late for the queries that follow a bulk write.
    """
    has_grown = text("""
        SELECT relpages < 1000
            OR pg_relation_size(oid) > 1.1 * relpages * current_setting('block_size')::int
        FROM pg_class WHERE oid = CAST(:table AS regclass)
    """)
    if connection.scalar(has_grown, {"table": table}):
        connection.execute(text(f"ANALYZE {table} ({', '.join(columns)})"))


def replace_rows(
    connection: Connection, table: Table, old: ColumnElement[bool], new: list[dict[str, Any]]
) -> None:
    """Delete the table's rows that meet the condition `old`, and insert the rows `new`."""
    connection.execute(table.delete().where(old))
    if new:
        connection.execute(table.insert(), new)
