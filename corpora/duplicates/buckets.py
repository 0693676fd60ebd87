"""Locality-sensitive hashing: texts with the same value in a band share a bucket.

A text is compared only with its bucket's first text, the leader. Texts are named by their position
in `members`, which has their indices in the pool.
"""

from collections.abc import Iterator

import numpy as np

from ...core.ranks import first_occurrences, may_be_in, sorted_distinct
from .components import merge_pairs
from .signatures import BANDS, SignedTexts
from .similarity import Similarity


def merge_similar(
    pool: SignedTexts, members: np.ndarray, groups: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """Merge the group of each of these texts with those of its leaders that are similar to it."""
    if not len(rows):
        return groups
    similarity = Similarity(pool, members)
    # Most bands propose the same pairs, so pairs wait to be verified once, while they are few.
    waiting = np.empty(0, np.int64)
    for number, band in enumerate(_bands(pool, members)):
        leaders = _leaders(band, rows)
        is_apart = groups[leaders] != groups[rows]
        left, right = similarity.plausible(rows[is_apart], leaders[is_apart])
        waiting = _with_pairs(waiting, left, right)
        if number == len(BANDS) or len(waiting) > len(members) // 2:
            groups = merge_pairs(groups, *similarity.verified(waiting >> 32, waiting & 0xFFFFFFFF))
            waiting = np.empty(0, np.int64)
    return groups


def similar_to_first(pool: SignedTexts, members: np.ndarray, count: int) -> np.ndarray:
    """Return the later texts that are similar to a leader among the first `count` texts."""
    similarity = Similarity(pool, members)
    waiting = np.empty(0, np.int64)
    for band in _bands(pool, members):
        rows = np.flatnonzero(may_be_in(band[count:], band[:count])) + count
        leaders = _leaders(band, rows)
        waiting = _with_pairs(
            waiting, *similarity.plausible(rows[leaders < count], leaders[leaders < count])
        )
    return similarity.verified(waiting >> 32, waiting & 0xFFFFFFFF)[0]


def _with_pairs(packed: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Add pairs to a set of them, in which each is packed into one integer."""
    return sorted_distinct(np.concatenate([packed, left.astype(np.int64) << 32 | right]))


def changed_leaders(
    pool: SignedTexts,
    members: np.ndarray,
    old_members: np.ndarray,
    old_position: np.ndarray,
    changed: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each band, the texts whose leader changed, and their old leaders' old positions.

    Args:
        pool: The texts of both versions.
        members: The pool indices of this version.
        old_members: Those of the old version, which has the common texts in the same order.
        old_position: Each member's position in `old_members`, or -1.
        changed: The pool indices that only one version has.
    """
    for band in _bands(pool, slice(None)):
        values = band[members]
        rows = np.flatnonzero(may_be_in(values, band[changed]) & (old_position >= 0))
        old_leaders = _leaders(band[old_members], old_position[rows])
        differs = old_position[_leaders(values, rows)] != old_leaders
        yield rows[differs], old_leaders[differs]


def _bands(pool: SignedTexts, indices: np.ndarray | slice) -> Iterator[np.ndarray]:
    """Yield each band, and then their sum, whose buckets hold the texts with equal signatures."""
    total = None
    for name in BANDS:
        band = pool.column(name)[indices]
        total = band.copy() if total is None else np.add(total, band, out=total)
        yield band
    assert total is not None
    yield total


def _leaders(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the first row with the same value as each of these rows."""
    if len(rows) > len(values) // 8:
        return first_occurrences(values)[rows]
    near = np.flatnonzero(may_be_in(values, values[rows]))
    return near[first_occurrences(values[near])[np.searchsorted(near, rows)]]
