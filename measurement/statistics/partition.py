"""Sums over groups of texts. A value for each text is worked out a block at a time, as it is needed."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...core.chunked import blocks
from ...corpora.duplicates.numbering import ranks

Rowwise = Callable[[slice], np.ndarray]
"""Gives the values of some rows."""


def filled(count: int, values: Rowwise, kind: type = float) -> np.ndarray:
    found = np.empty(count, kind)
    for rows in blocks(count):
        found[rows] = values(rows)
    return found


def added_up(places: np.ndarray, count: int, values: Rowwise) -> np.ndarray:
    """As `np.bincount` with weights, to the last bit."""
    sums = np.zeros(count)
    for rows in blocks(len(places)):
        np.add.at(sums, places[rows], np.asarray(values(rows), float))
    return sums


class Partition:
    """For each text, from 0: its group, its near-duplicates and its author.

    Near-duplicates and authors are two ways of clustering. They are never merged, since a few
    retweets would chain all authors into one cluster.
    """

    def __init__(
        self, groups: np.ndarray, duplicates: np.ndarray, authors: np.ndarray | None
    ) -> None:
        self.groups, self.count = groups, int(groups.max()) + 1
        self.texts = np.bincount(groups)
        self.duplicates = Cells(duplicates, self)
        self.ways = [(self.duplicates, 1)]
        """Each way of clustering, with its sign in a variance."""
        if authors is not None:
            both = ranks(authors.astype(np.int64) * (int(duplicates.max()) + 1) + duplicates)
            self.ways += [(Cells(authors, self), 1), (Cells(both, self), -1)]
        with np.errstate(divide="ignore"):
            self.sizes = 1 / self.duplicates.squares(lambda rows: 1 / self.texts[groups[rows]])
        """What each group would be worth with all of its labels."""

    def total(self, values: np.ndarray | Rowwise) -> np.ndarray:
        if self.count == 1:  # Several times as fast.
            whole = filled(len(self.groups), values) if callable(values) else values
            return np.array([whole.sum()], float)
        return added_up(self.groups, self.count, values if callable(values) else values.__getitem__)

    def duplicate_of(self, rows: np.ndarray) -> np.ndarray:
        return self.duplicates.unit[self.duplicates.of_text[rows]]

    def variances(self, errors: np.ndarray) -> np.ndarray:
        """Each group's two-way cluster-robust variance, and at least that of either way alone."""
        each = [sign * cells.squares(errors.__getitem__) for cells, sign in self.ways]
        return np.max([np.sum(each, axis=0), *each], axis=0)

    def effective_clusters(self, weights: Rowwise) -> np.ndarray:
        """In each group, by the way of clustering that has fewer."""
        return 1 / np.max([cells.squares(weights) for cells, sign in self.ways if sign > 0], axis=0)

    def normalised(self, weights: Rowwise, totals: np.ndarray) -> Rowwise:
        """So that they add up to one in each group that has any."""
        divisors = np.where(totals > 0, totals, 1)
        return lambda rows: weights(rows) / divisors[self.groups[rows]]

    def cells_of(self, units: np.ndarray) -> np.ndarray:
        """A number for each pair of a unit and a group."""
        keys = units.astype(np.int64)
        keys *= self.count
        keys += self.groups
        return ranks(keys)


class Cells:
    """The texts that share a group and a unit of evidence."""

    def __init__(self, units: np.ndarray, partition: Partition) -> None:
        self.count, self.of_text = partition.count, partition.cells_of(units)
        self.unit = np.empty(self.of_text.max() + 1, units.dtype)
        self.group = np.empty(len(self.unit), partition.groups.dtype)
        self.unit[self.of_text], self.group[self.of_text] = units, partition.groups

    @cached_property
    def spanning(self) -> np.ndarray:
        """For each unit, whether it has texts in several groups."""
        return np.bincount(self.unit) > 1

    def sums(self, values: Rowwise) -> np.ndarray:
        return added_up(self.of_text, len(self.unit), values)

    def squares(self, values: Rowwise) -> np.ndarray:
        """For each group, the sum of its cells' squared sums."""
        sums = self.sums(values)
        return added_up(self.group, self.count, lambda cells: sums[cells] ** 2)
