"""Merging groups along the pairs that link them."""

import numpy as np

from ...core.ranks import first_occurrences


def merge_pairs(groups: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Merge the groups of each pair of rows. In the result, any row's index may name a group."""
    if not len(left):
        return groups
    from scipy.sparse import coo_array  # Slow to import, and a small corpus may have no pairs.
    from scipy.sparse.csgraph import connected_components

    nodes, endpoints = np.unique(groups[np.concatenate([left, right])], return_inverse=True)
    edges = tuple(endpoints.reshape(2, -1))
    graph = coo_array((np.ones(len(left), bool), edges), shape=(len(nodes), len(nodes)))
    _, components = connected_components(graph)
    merged_group = np.arange(len(groups), dtype=np.int32)
    merged_group[nodes] = nodes[first_occurrences(components)]
    return merged_group[groups]
