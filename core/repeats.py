"""Rows that share a value, however far apart they are in a chunked table."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import polars as pl

from .chunked import ChunkedTable, chunk_rows

INDEX = "index"
_CHUNKS_IN_A_PARTITION, _MOST_PARTITIONS = 5, 64


def partitions(frame: ChunkedTable, key: str) -> Iterator[pl.DataFrame]:
    """All rows with one key come in one partition, in their order and with their INDEX."""
    count = min(ceil(len(frame) / chunk_rows() / _CHUNKS_IN_A_PARTITION), _MOST_PARTITIONS)
    if count <= 1:
        yield frame.collect().with_row_index(INDEX)
        return
    dealt: dict[object, list[ChunkedTable]] = {}
    indexed = frame.slices(size := chunk_rows() * _CHUNKS_IN_A_PARTITION)
    for at, chunk in enumerate(indexed):
        rows = chunk.with_row_index(INDEX, at * size).with_columns(part=pl.col(key).hash() % count)
        for part, own in rows.partition_by("part", include_key=False, as_dict=True).items():
            dealt.setdefault(part, []).append(ChunkedTable.shelved([own], frame.shelf))
    for own in dealt.values():
        yield ChunkedTable.stacked(own).collect()


def numbers_within(frame: ChunkedTable, key: str, number: pl.Expr, **first: pl.Expr) -> np.ndarray:
    """For each row, a number that depends only on the rows with its key. It may use the columns
    that are worked out `first`.
    """
    found = np.empty(len(frame), np.int32)
    for rows in partitions(frame, key):
        numbers = rows.with_columns(**first).select(number).to_series()
        found[rows[INDEX].to_numpy()] = numbers.to_numpy()
    return found


def first_rows(frame: ChunkedTable, name: str) -> np.ndarray:
    """For each row, the first that has the same cell in this column."""
    return numbers_within(frame.select(key=name), "key", pl.col(INDEX).first().over("key"))


def are_first(firsts: np.ndarray) -> np.ndarray:
    return firsts == np.arange(len(firsts), dtype=firsts.dtype)


def has_repeats(frame: ChunkedTable, name: str) -> bool:
    parts = partitions(frame.select(key=name), "key")
    return any(rows["key"].n_unique() < len(rows) for rows in parts)


def varies_within(frame: ChunkedTable, key: str, name: str) -> bool:
    """Whether two rows with one key differ in this column."""
    parts = partitions(frame.select(key=key, cell=name), "key")
    return any(rows.n_unique(["key", "cell"]) > rows["key"].n_unique() for rows in parts)
