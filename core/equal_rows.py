"""Finding the rows of a chunked table that are equal in some columns, however far apart they are.

Polars groups the rows by a 128-bit hash of those columns. Grouping by the strings themselves would
hold every distinct text in memory, and break the bound of `make scale`.
"""

import numpy as np
import polars as pl

from .chunked import ChunkedTable


def first_rows(table: ChunkedTable, *columns: str) -> np.ndarray:
    """Return, for each row, the index of the first row that equals it in these columns."""
    keys = table.select(*columns)
    if _are_surely_distinct(keys):
        return np.arange(len(keys), dtype=np.int32)
    return _over_equal_rows(keys, pl.col("index").min())


def occurrence_numbers(table: ChunkedTable, *columns: str) -> np.ndarray:
    """Return, for each row, the number of earlier rows that equal it in these columns."""
    return _over_equal_rows(table.select(*columns), pl.int_range(pl.len()))


def are_repeated(table: ChunkedTable, *columns: str) -> np.ndarray:
    """Mark the rows that equal any other row in these columns."""
    return _over_equal_rows(table.select(*columns), pl.len()) > 1


def is_first_of_group(firsts: np.ndarray) -> np.ndarray:
    """Mark the rows that are first in their group, given the index of each row's first row."""
    return firsts == np.arange(len(firsts), dtype=firsts.dtype)


def has_repeats(table: ChunkedTable, column: str) -> bool:
    """Return whether any value occurs twice in a column."""
    return not is_first_of_group(first_rows(table, column)).all()


def varies_within(table: ChunkedTable, key: str, column: str) -> bool:
    """Return whether two rows with the same `key` differ in `column`."""
    return not np.array_equal(first_rows(table, key), first_rows(table, key, column))


def _are_surely_distinct(keys: ChunkedTable) -> bool:
    """Return whether all rows differ in a short hash, as ids do. Sorting is faster than grouping."""
    hashes = np.concatenate([chunk.hash_rows().to_numpy() for chunk in keys.chunks()])
    hashes.sort()
    return bool((hashes[1:] != hashes[:-1]).all())


def _over_equal_rows(keys: ChunkedTable, window: pl.Expr) -> np.ndarray:
    """Evaluate an integer expression within each group of equal rows. It may use their `index`."""
    hashes = pl.concat(map(_hash_rows, keys.chunks()))
    values = window.over("high", "low").cast(pl.Int32)
    result = hashes.lazy().with_row_index().select(values).collect(engine="streaming")
    return result.to_series().to_numpy(writable=True)


def _hash_rows(chunk: pl.DataFrame) -> pl.DataFrame:
    # Polars needs much more memory to group by one 128-bit column than by two 64-bit ones.
    return pl.DataFrame({"high": chunk.hash_rows(seed=1), "low": chunk.hash_rows(seed=2)})
