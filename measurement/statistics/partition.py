"""Sums and cluster-robust variances within groups of texts.

A *group* is a set of texts whose share is estimated, such as one month. A *cluster* is a set of
texts that are not independent: near-duplicates, or the texts of one author. A cluster may span
groups, and its texts in one group are a *cell*.

A corpus may have millions of texts. To save memory, a derived value for each text is passed as a
`Rowwise` function, and computed one block of rows at a time.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...core.chunked import chunk_slices
from ...core.ranks import dense_ranks

Rowwise = Callable[[slice], np.ndarray]
"""A lazy array: it takes a slice of rows, and returns their values."""


def as_rowwise(values: np.ndarray | Rowwise) -> Rowwise:
    """Return an array as a function of a slice of its rows. A function is returned as it is."""
    return values if callable(values) else values.__getitem__


def to_array(row_count: int, values: Rowwise, dtype: type = float) -> np.ndarray:
    """Compute all rows of a lazy array, a block at a time."""
    array = np.empty(row_count, dtype)
    for rows in chunk_slices(row_count):
        array[rows] = values(rows)
    return array


def sum_by_code(codes: np.ndarray, code_count: int, values: np.ndarray | Rowwise) -> np.ndarray:
    """Sum the values that have each code, a block at a time.

    The result equals `np.bincount(codes, values, code_count)` to the last bit.
    """
    values_of = as_rowwise(values)
    sums = np.zeros(code_count)
    for rows in chunk_slices(len(codes)):
        np.add.at(sums, codes[rows], np.asarray(values_of(rows), float))
    return sums


class Partition:
    """A division of the texts into groups, with the clusters that their variances allow for.

    Near-duplicates and authors are two separate clusterings. They are never merged, since a few
    retweets would chain all authors into one cluster.

    Args:
        groups: Each text's group, numbered from 0.
        duplicates: Each text's cluster of near-duplicates, numbered from 0.
        authors: Each text's author, numbered from 0. None if the corpus has no group column.

    Attributes:
        text_counts: The number of texts in each group.
        duplicates: The clustering by near-duplicates.
        signed_clusterings: Each clustering, with its sign in the two-way variance.
        census_sample_size: Each group's effective sample size if all of its texts were labelled.
            It is the number of texts, less what near-duplicates take away.
    """

    def __init__(
        self, groups: np.ndarray, duplicates: np.ndarray, authors: np.ndarray | None
    ) -> None:
        self.groups = groups
        self.group_count = int(groups.max()) + 1
        self.text_counts = np.bincount(groups)
        self.duplicates = Clustering(duplicates, self)
        self.signed_clusterings = [(self.duplicates, 1)]
        if authors is not None:
            intersection = dense_ranks(
                authors.astype(np.int64) * (int(duplicates.max()) + 1) + duplicates
            )
            self.signed_clusterings.append((Clustering(authors, self), 1))
            self.signed_clusterings.append((Clustering(intersection, self), -1))

        def equal_weights(rows: slice) -> np.ndarray:
            return 1 / self.text_counts[groups[rows]]

        with np.errstate(divide="ignore"):
            self.census_sample_size = 1 / self.duplicates.sum_of_squared_totals(equal_weights)

    def sum_by_group(self, values: np.ndarray | Rowwise) -> np.ndarray:
        """Sum a value for each text within each group."""
        if self.group_count == 1:  # A plain sum is several times as fast.
            array = to_array(len(self.groups), values) if callable(values) else values
            return np.array([array.sum()], float)
        return sum_by_code(self.groups, self.group_count, values)

    def normalise(self, weights: np.ndarray | Rowwise, group_totals: np.ndarray) -> Rowwise:
        """Divide the weights by their group's total, so that they sum to 1 unless all are 0."""
        weights_of = as_rowwise(weights)
        divisors = np.where(group_totals > 0, group_totals, 1)
        return lambda rows: weights_of(rows) / divisors[self.groups[rows]]

    def cluster_robust_variances(self, influence: np.ndarray) -> np.ndarray:
        """Estimate the variance of each group's estimate, with two-way clustering.

        For one clustering, V = sum over clusters of (the cluster's total influence)^2. For two,

            V = V(near-duplicates) + V(authors) - V(their intersection)

        (Cameron, Gelbach and Miller, 2011). That can be negative, so the result is at least the
        variance by either clustering alone.

        Args:
            influence: Each text's contribution to the error of its group's estimate.

        Returns:
            A variance for each group.
        """
        terms = [
            sign * clustering.sum_of_squared_totals(influence)
            for clustering, sign in self.signed_clusterings
        ]
        two_way = np.sum(terms, axis=0)
        return np.max([two_way, *terms], axis=0)

    def effective_cluster_counts(self, weights: Rowwise) -> np.ndarray:
        """Return each group's effective number of clusters, by the clustering that has fewer.

        It is 1 / sum over clusters of (the cluster's total weight)^2, for weights that sum to 1 in
        each group.
        """
        concentrations = [
            clustering.sum_of_squared_totals(weights)
            for clustering, sign in self.signed_clusterings
            if sign > 0
        ]
        return 1 / np.max(concentrations, axis=0)

    def number_cells(self, clusters: np.ndarray) -> np.ndarray:
        """Number the distinct pairs of a cluster and a group from 0, and return each text's."""
        keys = clusters.astype(np.int64)
        keys *= self.group_count
        keys += self.groups
        return dense_ranks(keys)


class Clustering:
    """One way of clustering the texts, with each cluster divided into a cell for each group."""

    def __init__(self, clusters: np.ndarray, partition: Partition) -> None:
        self.group_count = partition.group_count
        self.cell_of_text = partition.number_cells(clusters)
        cell_count = self.cell_of_text.max() + 1
        self.cluster_of_cell = np.empty(cell_count, clusters.dtype)
        self.cluster_of_cell[self.cell_of_text] = clusters
        self.group_of_cell = np.empty(cell_count, partition.groups.dtype)
        self.group_of_cell[self.cell_of_text] = partition.groups

    @cached_property
    def spans_groups(self) -> np.ndarray:
        """For each cluster, whether it has texts in several groups."""
        return np.bincount(self.cluster_of_cell) > 1

    def clusters_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the cluster of each of these texts."""
        return self.cluster_of_cell[self.cell_of_text[rows]]

    def cell_totals(self, values: np.ndarray | Rowwise) -> np.ndarray:
        """Sum a value for each text within each cell."""
        return sum_by_code(self.cell_of_text, len(self.cluster_of_cell), values)

    def sum_of_squared_totals(self, values: np.ndarray | Rowwise) -> np.ndarray:
        """Sum the values within each cell, and then the squares of those sums within each group."""
        totals = self.cell_totals(values)
        return sum_by_code(self.group_of_cell, self.group_count, lambda cells: totals[cells] ** 2)
