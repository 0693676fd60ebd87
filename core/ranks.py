"""Numbering equal values, with half the memory that `np.unique` takes for it."""

import numpy as np
import polars as pl

from .chunked import chunk_slices

_GOLDEN_RATIO = 0x9E3779B97F4A7C15  # The multiplier of Fibonacci hashing.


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
    if values.dtype.kind not in "iu":
        values = dense_ranks(values)
    firsts = _first_in_slot(values, attempt=0)
    # Values that lost their slot to another value try again, with another hash function.
    rows = np.flatnonzero(values[firsts] != values)
    attempt = 0
    while len(rows):
        attempt += 1
        rest = values[rows]
        winners = _first_in_slot(rest, attempt)
        firsts[rows] = rows[winners]
        rows = rows[rest[winners] != rest]
    return firsts


def may_be_in(values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Mark the integers that are among the wanted ones, and a few others, as a Bloom filter does."""
    bits = min(len(wanted).bit_length() + 6, 24)
    is_taken = np.zeros(1 << bits, bool)
    is_taken[_slots(wanted, bits)] = True
    blocks = chunk_slices(len(values))
    return np.concatenate([is_taken.take(_slots(values[block], bits)) for block in blocks])


def sorted_distinct(values: np.ndarray) -> np.ndarray:
    """Return the distinct values in order, several times as fast as `np.unique` does."""
    values = np.sort(values)
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]


def _first_in_slot(values: np.ndarray, attempt: int) -> np.ndarray:
    """Return, for each integer, the index of the first that has its slot in a hash table."""
    bits = len(values).bit_length() + 1
    table = np.full(1 << bits, len(values), np.int32)
    firsts = np.empty(len(values), np.int32)
    for block in chunk_slices(len(values)):
        slots = _slots(values[block], bits, attempt)
        np.minimum.at(table, slots, np.arange(block.start, block.stop, dtype=np.int32))
        firsts[block] = table.take(slots)
    return firsts


def _slots(values: np.ndarray, bits: int, attempt: int = 0) -> np.ndarray:
    """Hash integers to this many bits, by multiplying and shifting."""
    hashes = values.astype(np.uint64)
    hashes *= np.uint64(pow(_GOLDEN_RATIO, attempt + 1, 2**64))
    hashes >>= np.uint64(64 - bits)
    return hashes.view(np.int64)


def repeated_rows(values: np.ndarray) -> np.ndarray:
    """Return the indices of the integers that occur more than once."""
    ordered = np.sort(values)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(pl.Series(values).is_in(pl.Series(repeated).implode()))
