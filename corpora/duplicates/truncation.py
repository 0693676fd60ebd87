"""Pairing each text that was cut off with a text that continues it."""

from math import ceil

import numpy as np
import polars as pl

from ...core.chunked import chunk_rows, chunk_slices
from ...core.ranks import first_occurrences, may_be_in
from .signatures import STARTS, SignedTexts
from .tokens import openings

_CHUNKS_SORTED_AT_ONCE = 5


class Truncations:
    """Finds continuations among some texts of a pool, which it names by position in `members`.

    When texts are sorted by their openings, a cut text stands right before its continuation. Only
    the texts that start as a cut text does are read and sorted.
    """

    def __init__(self, pool: SignedTexts, members: np.ndarray) -> None:
        self._pool = pool
        self._members = members
        self._levels = pool.column("cut_level")[members]
        self._starts = [pool.column(name)[members] for name in STARTS]

    def pairs(self, is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cut texts of a mask that have a continuation, and those continuations."""
        is_candidate = np.zeros(len(self._members), bool)
        cut = np.flatnonzero(is_wanted & (self._levels > 0))
        near = np.flatnonzero(may_be_in(self._starts[0], self._starts[0][cut]))
        for level in np.unique(self._levels[cut]):
            keys = self._keys(near, level)
            firsts = first_occurrences(keys)
            has_cut = np.zeros(len(near), bool)
            has_cut[firsts[is_wanted[near] & (self._levels[near] == level)]] = True
            is_candidate[near[has_cut[firsts] & (np.bincount(firsts)[firsts] > 1)]] = True
        candidates = np.flatnonzero(is_candidate)
        if not len(candidates):
            return candidates, candidates
        # Only a few chunks are sorted at a time. Texts with the same start stay together.
        passes = ceil(len(candidates) / chunk_rows() / _CHUNKS_SORTED_AT_ONCE)
        pass_numbers = self._starts[0][candidates] % passes
        parts = (candidates[pass_numbers == number] for number in np.unique(pass_numbers))
        cut, continuing = pl.concat(map(self._neighbours, parts)).to_numpy().T
        # The continuation of any other cut text may not have been among the candidates.
        return cut[is_wanted[cut]], continuing[is_wanted[cut]]

    def continued_by(self, is_new: np.ndarray) -> np.ndarray:
        """Return the cut texts that are not new, but whose continuation is."""
        new = np.flatnonzero(is_new)
        is_affected = np.zeros(len(is_new), bool)
        for level in range(1, len(STARTS) + 1):
            cut = np.flatnonzero((self._levels == level) & ~is_new)
            is_affected[cut] = np.isin(self._keys(cut, level), self._keys(new, level))
        cut, continuing = self.pairs(is_affected)
        return cut[is_new[continuing]]

    def _keys(self, rows: np.ndarray, level: int) -> np.ndarray:
        """Return hashes that a cut text of this level shares with every text that continues it."""
        return self._starts[0][rows].astype(np.uint64) << 32 | self._starts[level - 1][rows]

    def _neighbours(self, rows: np.ndarray) -> pl.DataFrame:
        """Return each cut text among these that the next in sorted order continues, with that."""
        is_cut = self._levels[rows] > 0
        chunks = [
            openings(self._pool.texts(self._members[rows[block]]), is_cut[block])
            for block in chunk_slices(len(rows))
        ]
        texts = pl.DataFrame({"opening": pl.concat(chunks), "is_cut": is_cut, "row": rows})
        ordered = texts.sort("opening", "is_cut", "row", descending=[False, True, False])
        ordered = ordered.with_columns(next=pl.col("row").shift(-1))
        next_continues = pl.col("opening").shift(-1).str.starts_with(pl.col("opening"))
        return ordered.filter(pl.col("is_cut") & next_continues).select("row", "next")
