"""Bulk writes with COPY."""

import polars as pl
from psycopg import sql
from sqlalchemy import Connection

_ROWS_PER_WRITE = 50_000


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
