"""Sums and cluster-robust variances within groups of texts.

A *group* is a set of texts whose share is estimated, such as one month. A *cluster* is a set of
texts that are not independent: near-duplicates, or the texts of one author. A cluster may span
groups, and its texts in one group are a *cell*.

A corpus may have millions of texts. To save memory, a derived value for each text is passed as a
`Rowwise` function, and computed one block of rows at a time. To save time, a sum may be told the only
rows at which its values are not 0, such as those of the few labelled texts.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from ...core.chunked import chunk_slices
from ...core.ranks import dense_ranks

Rows = slice | np.ndarray
"""A block of rows: a slice, or their indices."""
Rowwise = Callable[[Rows], np.ndarray]
"""A lazy array: it takes a block of rows, and returns their values."""
Support = np.ndarray | None
"""The indices of the rows outside which some values are 0. None stands for all rows."""


def as_rowwise(values: np.ndarray | Rowwise) -> Rowwise:
    """Return an array as a function of a block of its rows. A function is returned as it is."""
    return values if callable(values) else values.__getitem__


def support_of(mask: np.ndarray) -> Support:
    """Return the marked rows, or all rows if so many are marked that an index would not pay."""
    return np.flatnonzero(mask) if 4 * np.count_nonzero(mask) < len(mask) else None


def blocks(row_count: int, support: Support = None) -> Iterator[Rows]:
    """Yield the rows of a support, a block at a time."""
    if support is None:
        return chunk_slices(row_count)
    return (support[block] for block in chunk_slices(len(support)))


def to_array(row_count: int, values: Rowwise, dtype: type = float) -> np.ndarray:
    """Compute all rows of a lazy array, a block at a time."""
    array = np.empty(row_count, dtype)
    for rows in blocks(row_count):
        array[rows] = values(rows)
    return array


def sum_by_code(
    codes: np.ndarray, code_count: int, values: np.ndarray | Rowwise, support: Support = None
) -> np.ndarray:
    """Sum the values that have each code, a block at a time.

    The result is that of `np.bincount(codes, values, code_count)`, whatever the size of a block.
    """
    if code_count == 1 and support is None:  # A plain sum is several times as fast.
        array = to_array(len(codes), values) if callable(values) else values
        return np.array([array.sum()], float)
    values_of = as_rowwise(values)
    sums = np.zeros(code_count)
    for rows in blocks(len(codes), support):
        np.add.at(sums, codes[rows], np.asarray(values_of(rows), float))
    return sums


def indicator_matrix(codes: np.ndarray, code_count: int) -> sparse.csr_array:
    """Return the one-hot encoding of the codes, with a row for each."""
    positions = (np.arange(len(codes)), codes)
    return sparse.csr_array((np.ones(len(codes)), positions), (len(codes), code_count))


def split_clusters(clusters: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the cells: the distinct pairs of a cluster and a group.

    One cell of each cluster keeps the cluster's number, and its further cells are numbered after
    the last cluster. So only the texts in those have to be sorted, and they are usually few.

    Returns:
        Each text's cell, and whether that is a further one.
    """
    cluster_count = int(clusters.max()) + 1
    group_of_cluster = np.zeros(cluster_count, groups.dtype)
    np.maximum.at(group_of_cluster, clusters, groups)
    is_further = group_of_cluster[clusters] != groups
    if not is_further.any():
        return clusters, is_further
    keys = clusters[is_further].astype(np.int64)
    keys *= int(groups.max()) + 1
    keys += groups[is_further]
    cells = clusters.astype(np.int32)
    cells[is_further] = cluster_count + dense_ranks(keys)
    return cells, is_further


class Partition:
    """A division of the texts into groups, with the clusters that their variances allow for.

    Near-duplicates and authors are two separate clusterings. They are never merged, since a few
    retweets would chain all authors into one cluster.

    Args:
        groups: Each text's group, numbered from 0.
        duplicates: Each text's cluster of near-duplicates, numbered from 0.
        authors: Each text's author, numbered from 0. None if the corpus has no group column.
        text_weights: How much each text counts in a share, such as its likes. None counts each once.

    Attributes:
        text_counts: The number of texts in each group.
        group_weights: The total weight of each group's texts.
        duplicates: The clustering by near-duplicates.
        signed_clusterings: Each clustering, with its sign in the two-way variance.
        census_sample_size: Each group's effective sample size if all of its texts were labelled.
            It is the number of texts, less what near-duplicates and unequal weights take away.
    """

    def __init__(
        self,
        groups: np.ndarray,
        duplicates: np.ndarray,
        authors: np.ndarray | None,
        text_weights: np.ndarray | None = None,
    ) -> None:
        self.groups = groups
        self.text_weights = text_weights
        self._authors = authors
        self.group_count = int(groups.max()) + 1
        self.text_counts = np.bincount(groups)
        self.group_weights = (
            self.text_counts if text_weights is None else self.sum_by_group(text_weights)
        )
        self.duplicates = Clustering(duplicates, self)
        self.signed_clusterings = [(self.duplicates, 1)]
        if authors is not None:
            intersection = split_clusters(duplicates, authors)[0]
            self.signed_clusterings.append((Clustering(authors, self), 1))
            self.signed_clusterings.append((Clustering(intersection, self), -1))
        self.census_sample_size = self.kish_size_of_census(text_weights)

    @cached_property
    def without_weights(self) -> "Partition":
        """The same groups and clusters, with each text counted once."""
        return Partition(self.groups, self.duplicates.cluster_of_text, self._authors)

    @np.errstate(divide="ignore")
    def kish_size_of_census(self, text_weights: np.ndarray | None) -> np.ndarray:
        """Return each group's Kish sample size under these weights, if all texts were labelled."""
        if text_weights is None:
            return 1 / self.duplicates.sum_of_squared_totals(
                lambda rows: self.of_texts(1 / self.text_counts, rows)
            )
        fractions = self.normalise(text_weights, self.sum_by_group(text_weights))
        return 1 / self.duplicates.sum_of_squared_totals(fractions)

    def weighted(self, values: np.ndarray | Rowwise) -> np.ndarray | Rowwise:
        """Multiply a value for each text by the text's weight."""
        weights = self.text_weights
        if weights is None:
            return values
        return lambda rows: as_rowwise(values)(rows) * weights[rows]

    def weight_by_group(self, mask: np.ndarray) -> np.ndarray:
        """Sum the weights of the marked texts in each group."""
        if self.text_weights is None:
            return self.count_by_group(mask)
        return self.sum_by_group(self.weighted(mask), support_of(mask))

    def fraction_by_group(self, mask: np.ndarray) -> np.ndarray:
        """Return the marked texts' fraction of each group's weight, or 0 if it has no weight."""
        return self.weight_by_group(mask) / np.where(self.group_weights, self.group_weights, 1)

    def of_texts(self, by_group: np.ndarray, rows: Rows) -> np.ndarray:
        """Return the value of each of these texts' groups."""
        groups = self.groups[rows]
        if self.group_count == 1:
            return np.broadcast_to(by_group, len(groups))
        return by_group.take(groups)

    def sum_by_group(self, values: np.ndarray | Rowwise, support: Support = None) -> np.ndarray:
        """Sum a value for each text within each group."""
        return sum_by_code(self.groups, self.group_count, values, support)

    def count_by_group(self, mask: np.ndarray) -> np.ndarray:
        """Count the marked texts in each group. It is quick if nearly all or none are marked."""
        if 2 * np.count_nonzero(mask) > len(mask):
            return self.text_counts - self.count_by_group(~mask)
        return self.sum_by_group(mask, support_of(mask))

    def are_first_in_cell(self, clusters: np.ndarray) -> np.ndarray:
        """Mark each text that is the first of its cluster in its group."""
        cells, _ = split_clusters(clusters, self.groups)
        rows = np.arange(len(cells), dtype=np.int32)
        first_rows = np.full(cells.max() + 1, len(cells), np.int32)
        np.minimum.at(first_rows, cells, rows)
        return first_rows[cells] == rows

    def normalise(self, weights: np.ndarray | Rowwise, group_totals: np.ndarray) -> Rowwise:
        """Divide the weights by their group's total, so that they sum to 1 unless all are 0."""
        weights_of = as_rowwise(weights)
        divisors = np.where(group_totals > 0, group_totals, 1)
        return lambda rows: weights_of(rows) / self.of_texts(divisors, rows)

    def cluster_robust_variances(
        self, influence: np.ndarray, support: Support = None
    ) -> np.ndarray:
        """Estimate the variance of each group's estimate, with two-way clustering.

        For one clustering, V = sum over clusters of (the cluster's total influence)^2. For two,

            V = V(near-duplicates) + V(authors) - V(their intersection)

        (Cameron, Gelbach and Miller, 2011). That can be negative, so the result is at least the
        variance by either clustering alone.

        Args:
            influence: Each text's contribution to the error of its group's estimate.
            support: The rows outside which the influence is 0.

        Returns:
            A variance for each group.
        """
        terms = [
            sign * clustering.sum_of_squared_totals(influence, support)
            for clustering, sign in self.signed_clusterings
        ]
        two_way = np.sum(terms, axis=0)
        return np.max([two_way, *terms], axis=0)

    def effective_cluster_counts(self, weights: Rowwise, support: Support) -> np.ndarray:
        """Return each group's effective number of clusters, by the clustering that has fewer.

        It is 1 / sum over clusters of (the cluster's total weight)^2, for weights that sum to 1 in
        each group.
        """
        concentrations = [
            clustering.sum_of_squared_totals(weights, support)
            for clustering, sign in self.signed_clusterings
            if sign > 0
        ]
        return 1 / np.max(concentrations, axis=0)


class Clustering:
    """One way of clustering the texts, with each cluster divided into a cell for each group.

    Attributes:
        cluster_of_text: Each text's cluster.
        cell_of_text: Each text's cell, as `split_clusters` numbers them.
        group_of_cell: Each cell's group. It is 0 for a number that no cell has.
        cluster_of_further_cell: The cluster of each cell after the first `cluster_count`. These are
            the clusters that span groups.
    """

    def __init__(self, clusters: np.ndarray, partition: Partition) -> None:
        groups = partition.groups
        self.group_count = partition.group_count
        self.cluster_of_text = clusters
        self.cluster_count = int(clusters.max()) + 1
        self.cell_of_text, is_further = split_clusters(clusters, groups)
        cell_count = int(self.cell_of_text.max()) + 1
        self.group_of_cell = np.zeros(cell_count, groups.dtype)
        self.group_of_cell[self.cell_of_text] = groups
        further_cells = self.cell_of_text[is_further] - self.cluster_count
        self.cluster_of_further_cell = np.empty(cell_count - self.cluster_count, clusters.dtype)
        self.cluster_of_further_cell[further_cells] = clusters[is_further]

    def clusters_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the cluster of each of these texts."""
        return self.cluster_of_text[rows]

    def cell_totals(self, values: np.ndarray | Rowwise) -> np.ndarray:
        """Sum a value for each text within each cell."""
        return sum_by_code(self.cell_of_text, len(self.group_of_cell), values)

    def sum_of_squared_totals(
        self, values: np.ndarray | Rowwise, support: Support = None
    ) -> np.ndarray:
        """Sum the values within each cell, and then the squares of those sums within each group."""
        if support is None:
            groups = self.group_of_cell
            totals = self.cell_totals(values)
        else:
            cells, cell_of_row = np.unique(self.cell_of_text[support], return_inverse=True)
            groups = self.group_of_cell[cells]
            totals = sum_by_code(cell_of_row, len(cells), as_rowwise(values)(support))
        return sum_by_code(groups, self.group_count, np.square(totals, out=totals))
