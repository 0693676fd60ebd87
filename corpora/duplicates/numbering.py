"""Numbers for equal values. `np.unique` gives them too, with twice the memory."""

import numpy as np

from ...core.chunked import blocks


def ranks(values: np.ndarray) -> np.ndarray:
    """The place of each value among the sorted distinct ones."""
    order, found = np.argsort(values), np.empty(len(values), np.int32)
    for block in blocks(len(values)):
        rows = order[max(block.start - 1, 0) : block.stop]
        ordered, last = values[rows], found[rows[0]] if block.start else 0
        found[rows[:1]] = last
        found[rows[1:]] = last + np.cumsum(ordered[1:] != ordered[:-1])
    return found


def first_alike(values: np.ndarray) -> np.ndarray:
    """For each value, the index of the first that equals it."""
    which, count = ranks(values), len(values)
    firsts = np.full(which.max(initial=0) + 1, count, np.int32)
    np.minimum.at(firsts, which, np.arange(count, dtype=np.int32))
    return firsts[which]
