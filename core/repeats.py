"""Out-of-core grouping of a chunked table by a key, through hash partitioning."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import polars as pl

from .chunked import ChunkedTable, chunk_rows

INDEX = "index"
"""The column of a partition that holds each row's index in the whole table."""
_CHUNKS_PER_PARTITION = 5
_MAX_PARTITIONS = 64


def hash_partitions(table: ChunkedTable, key: str) -> Iterator[pl.DataFrame]:
    """Yield the table in parts that fit in memory, with all rows of one key in the same part.

    Within a part, rows keep their order and have the additional column INDEX.
    """
    count = min(ceil(len(table) / chunk_rows() / _CHUNKS_PER_PARTITION), _MAX_PARTITIONS)
    if count <= 1:
        yield table.collect().with_row_index(INDEX)
        return
    partitions: dict[object, list[ChunkedTable]] = {}
    batch_size = chunk_rows() * _CHUNKS_PER_PARTITION
    for number, batch in enumerate(table.slices(batch_size)):
        indexed = batch.with_row_index(INDEX, number * batch_size)
        assigned = indexed.with_columns(part=pl.col(key).hash() % count)
        for part, rows in assigned.partition_by("part", include_key=False, as_dict=True).items():
            partitions.setdefault(part, []).append(ChunkedTable.shelved([rows], table.buffer))
    for pieces in partitions.values():
        yield ChunkedTable.concat(pieces).collect()


def evaluate_window(
    table: ChunkedTable, key: str, window: pl.Expr, **helper_columns: pl.Expr
) -> np.ndarray:
    """Evaluate an integer window expression for every row, one partition at a time.

    Args:
        table: The rows.
        key: The column to partition by.
        window: An expression whose value for a row depends only on the rows with the same key.
            It may use INDEX.
        **helper_columns: Columns to compute first, which `window` may use.
    """
    result = np.empty(len(table), np.int32)
    for rows in hash_partitions(table, key):
        values = rows.with_columns(**helper_columns).select(window).to_series()
        result[rows[INDEX].to_numpy()] = values.to_numpy()
    return result


def first_rows(table: ChunkedTable, name: str) -> np.ndarray:
    """Return, for each row, the index of the first row with the same value in a column."""
    return evaluate_window(table.select(key=name), "key", pl.col(INDEX).first().over("key"))


def are_first(firsts: np.ndarray) -> np.ndarray:
    """Mark the rows that are first in their group, given the index of each row's first row."""
    return firsts == np.arange(len(firsts), dtype=firsts.dtype)


def has_repeats(table: ChunkedTable, name: str) -> bool:
    """Return whether any value occurs twice in a column."""
    partitions = hash_partitions(table.select(key=name), "key")
    return any(rows["key"].n_unique() < len(rows) for rows in partitions)


def varies_within(table: ChunkedTable, key: str, name: str) -> bool:
    """Return whether two rows with the same `key` differ in the column `name`."""
    partitions = hash_partitions(table.select(key=key, cell=name), "key")
    return any(rows.n_unique(["key", "cell"]) > rows["key"].n_unique() for rows in partitions)
