"""Reading query results column by column, in Postgres's binary format.

Postgres sends each column as one value, which numpy or polars takes over whole. That is several
times as fast as COPY, which sends a message for each row.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from ..core.chunked import chunk_slices
from .connection import driver_of

Columns = Mapping[str, tuple[str, Any]]
"""For each column's name, its SQL expression and its polars type. Only a string may be NULL.

The types are strings, those of `_FIXED_WIDTH_TYPES`, and `pl.Array`s of the latter.
"""
_FIXED_WIDTH_TYPES: dict[Any, tuple[str, str]] = {
    pl.Boolean: ("boolean", "?"),
    pl.Int16: ("smallint", ">i2"),
    pl.Int32: ("integer", ">i4"),
    pl.Int64: ("bigint", ">i8"),
    pl.Float32: ("real", ">f4"),
}
"""Each type's name in SQL, and its binary format as a numpy type."""


def read_columns(
    connection: Connection, columns: Columns, source: str, **values: Any
) -> pl.DataFrame:
    """Read a query's rows in any order. They are in memory several times over, so keep them few.

    Args:
        connection: The connection to read on.
        columns: What to select.
        source: The query after FROM, with parameters written as `%(name)s`.
        **values: The query's parameters.
    """
    return _read_aggregated(connection, columns, f"({_select(columns, source)}) AS rows", values)


def read_matching(
    connection: Connection, columns: Columns, source: str, wanted: pl.DataFrame, **values: Any
) -> Iterator[pl.DataFrame]:
    """Yield, a chunk at a time, the stored row that matches each row of `wanted`, or else nulls.

    The index is searched once for each run of consecutive keys, so that reading a few scattered
    rows and reading millions of adjacent ones are both quick, whatever the planner's statistics say.

    Args:
        connection: The connection to read on.
        columns: What to select, apart from the columns of `wanted`.
        source: A table and a WHERE clause, with parameters written as `%(name)s`.
        wanted: Integer columns that identify one stored row. The first must be indexed.
        **values: The parameters of `source` and `columns`.
    """
    key = wanted.columns[0]
    selected = {name: (name, dtype) for name, dtype in wanted.schema.items()} | dict(columns)
    in_run = f"{source} AND {key} BETWEEN runs.first AND runs.last"
    rows = f"""
    unnest(%(firsts)s::bigint[], %(lasts)s::bigint[]) AS runs (first, last)
    CROSS JOIN LATERAL ({_select(selected, in_run)}) AS rows
    """
    for block in chunk_slices(len(wanted)):
        firsts, lasts = consecutive_runs(wanted[block, key].to_numpy())
        runs = {"firsts": array_literal(firsts), "lasts": array_literal(lasts)}
        stored = _read_aggregated(connection, selected, rows, values | runs)
        if stored.select(wanted.columns).equals(wanted[block]):
            yield stored
        else:
            yield wanted[block].join(stored, wanted.columns, how="left", maintain_order="left")


def array_literal(numbers: np.ndarray) -> str:
    """Write integers as a Postgres array, which takes far less time and memory than a list."""
    return "{" + pl.Series(numbers).cast(pl.String).str.join(",").item() + "}"


def numpy_type(dtype: Any) -> np.dtype:
    """Return the numpy type of a polars number type."""
    return pl.Series(dtype=dtype).to_numpy().dtype


def consecutive_runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last key of each run of consecutive keys."""
    if not len(keys):
        return keys, keys
    ordered = np.sort(keys)
    has_gap = np.diff(ordered) > 1
    return ordered[np.append(True, has_gap)], ordered[np.append(has_gap, True)]


def _select(columns: Columns, source: str) -> str:
    """Return a query whose columns are named by their numbers, since ours may be any text."""
    selected = ", ".join(
        f"CAST({expression} AS {_sql_type(dtype)}) AS column_{number}"
        for number, (expression, dtype) in enumerate(columns.values())
    )
    # OFFSET 0 keeps Postgres from flattening it, and so from evaluating an expression twice.
    return f"SELECT {selected} FROM {source} OFFSET 0"


def _sql_type(dtype: Any) -> str:
    if isinstance(dtype, pl.Array):
        return f"{_sql_type(dtype.inner)}[]"
    return "text" if dtype == pl.String else _FIXED_WIDTH_TYPES[dtype.base_type()][0]


def _read_aggregated(
    connection: Connection, columns: Columns, rows: str, values: Mapping[str, Any]
) -> pl.DataFrame:
    """Read the result of `_select`, with all cells of a column aggregated into one value."""
    aggregates = [
        # No Postgres text holds a zero byte, so that parts the cells. Each starts with a flag.
        f"string_agg(textsend(coalesce('+' || column_{number}, '-')), '\\x00')"
        if dtype == pl.String
        else f"array_send(array_agg(column_{number}))"
        for number, (_, dtype) in enumerate(columns.values())
    ]
    statement = f"SELECT {', '.join(aggregates)} FROM {rows}".encode()
    with driver_of(connection).cursor(binary=True) as cursor:
        (result,) = cursor.execute(statement, values, prepare=False)
    return pl.DataFrame(
        {
            name: _parse(content, dtype) if content else pl.Series(dtype=dtype)
            for (name, (_, dtype)), content in zip(columns.items(), result, strict=True)
        }
    )


def _parse(content: bytes, dtype: Any) -> pl.Series:
    """Parse one aggregated column."""
    if dtype == pl.String:
        cells = pl.Series([content]).cast(pl.String).str.split("\0").explode()
        return cells.str.strip_prefix("+").set(cells == "-", None)
    element = dtype.inner if isinstance(dtype, pl.Array) else dtype
    value_type = np.dtype(_FIXED_WIDTH_TYPES[element.base_type()][1])
    # A header, a size and a lower bound for each dimension, and each element after its length.
    dimensions, has_nulls, _ = np.frombuffer(content, ">i4", 3)
    assert not has_nulls
    shape = np.frombuffer(content, ">i4", 2 * dimensions, offset=12)[::2]
    layout = [("length", ">i4"), ("value", value_type)]
    elements = np.frombuffer(content, layout, offset=12 + 8 * dimensions)["value"]
    return pl.Series(elements.astype(value_type.newbyteorder("=")).reshape(shape))
