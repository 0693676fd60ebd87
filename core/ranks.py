"""Numbering equal values, with half the memory that `np.unique` takes for it."""

import numpy as np

from .chunked import chunk_slices


def dense_ranks(values: np.ndarray) -> np.ndarray:
    """Return each value's dense rank: its index among the sorted distinct values."""
    order = np.argsort(values)
    result = np.empty(len(values), np.int32)
    for block in chunk_slices(len(values)):
        # Each block starts at the last row of the one before, to continue from its rank.
        rows = order[max(block.start - 1, 0) : block.stop]
        first_rank = result[rows[0]] if block.start else 0
        sorted_values = values[rows]
        result[rows[:1]] = first_rank
        result[rows[1:]] = first_rank + np.cumsum(sorted_values[1:] != sorted_values[:-1])
    return result


def first_occurrences(values: np.ndarray) -> np.ndarray:
    """Return, for each value, the index of its first occurrence."""
    codes = dense_ranks(values)
    first_of_code = np.full(codes.max(initial=0) + 1, len(values), np.int32)
    np.minimum.at(first_of_code, codes, np.arange(len(values), dtype=np.int32))
    return first_of_code[codes]
