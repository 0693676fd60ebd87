"""Deciding whether two texts have nearly the same words, with the cheapest checks first."""

from collections.abc import Iterable

import numpy as np

from ...core.chunked import chunk_rows, chunk_slices
from .ragged import Ragged
from .signatures import BANDS, HASHES_PER_BAND, SKETCH, SignedTexts, minhash_bands
from .tokens import tokenize

_MIN_JACCARD = 0.75
_MIN_MINHASH_ESTIMATE = 0.5  # Four standard errors under `_MIN_JACCARD`.
_SIGNATURES_PER_PAIR = 50  # Reading so many costs about as much as comparing two short texts.

Pairs = tuple[np.ndarray, np.ndarray]


class Similarity:
    """Compares pairs of texts of a pool, which it names by their position in `members`."""

    def __init__(self, pool: SignedTexts, members: np.ndarray) -> None:
        self._pool = pool
        self._members = members
        self._sizes = pool.column("size")[members]
        self._sketch = [pool.column(name)[members] for name in SKETCH]

    def plausible(self, left: np.ndarray, right: np.ndarray) -> Pairs:
        """Keep the pairs that may be similar, judging by their bitmaps.

        A bit that only one of two bitmaps has stands for a word that only one text has. That gives
        an upper bound on their Jaccard similarity, so no similar pair is lost here.
        """
        is_kept = np.empty(len(left), bool)
        for block in chunk_slices(len(left)):
            a, b = left[block], right[block]
            total = self._sizes[a].astype(int) + self._sizes[b]
            differing = sum(np.bitwise_count(half[a] ^ half[b]) for half in self._sketch)
            is_kept[block] = (total - differing) / (total + differing) >= _MIN_JACCARD
        return left[is_kept], right[is_kept]

    def verified(self, left: np.ndarray, right: np.ndarray) -> Pairs:
        """Keep the pairs whose estimated and exact Jaccard similarities are high enough."""
        members = self._members
        if len(left) * _SIGNATURES_PER_PAIR > len(members):
            # Long texts fill their bitmaps, so most of their pairs get this far.
            is_kept = _agree(map(self._pool.column, BANDS), members[left], members[right])
            left, right = left[is_kept], right[is_kept]
        is_similar = np.empty(len(left), bool)
        step = max(chunk_rows() // 10, 1)
        for start in range(0, len(left), step):
            block = slice(start, start + step)
            is_similar[block] = self._are_similar(members[left[block]], members[right[block]])
        return left[is_similar], right[is_similar]

    def _are_similar(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Read the texts at these pairs of pool indices, and mark the similar pairs."""
        indices, positions = np.unique(np.concatenate([left, right]), return_inverse=True)
        left, right = np.split(positions, 2)
        tokens = tokenize(self._pool.texts(indices).fill_null(""))
        jaccard = _jaccard(tokens.sets.take(left), tokens.sets.take(right))
        return _agree(minhash_bands(tokens).T, left, right) & (jaccard >= _MIN_JACCARD)


def _agree(bands: Iterable[np.ndarray], left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Mark the pairs of rows whose MinHash estimate of the Jaccard similarity is high enough."""
    equal = np.zeros(len(left), np.uint8)
    for band in bands:
        is_equal = band[left].view(np.uint16) == band[right].view(np.uint16)
        equal += np.bitwise_count(is_equal.view(np.uint32))  # A band's four marks at once.
    return equal >= _MIN_MINHASH_ESTIMATE * len(BANDS) * HASHES_PER_BAND


def _jaccard(left: Ragged, right: Ragged) -> np.ndarray:
    """Return the Jaccard similarity of each pair of sets."""
    keys = np.sort(np.concatenate([left.keys(), right.keys()]))
    shared = np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=len(left.lengths))
    return shared / (left.lengths + right.lengths - shared)
