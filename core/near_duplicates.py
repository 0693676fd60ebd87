"""Groups of near-duplicate texts, and cross-validation folds that keep each group whole."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .hashing import text_seed

FOLDS = 5
_BANDS, _BAND_WIDTH = 16, 4
_LEAST_OVERLAP = 0.75
_CHUNK = 20_000


def near_duplicate_groups(texts: Sequence[str] | pl.Series) -> np.ndarray:
    """For each text, the index of the first text in its group.

    Texts are linked when about three quarters of their words are the same (MinHash), with links,
    mentions and words that hold a digit each counted as one and the same word.
    """
    series = pl.Series(texts, dtype=pl.String)
    count = len(series)
    signatures = np.vstack(
        [_signatures(series[at : at + _CHUNK]) for at in range(0, count, _CHUNK)]
    )
    groups = np.arange(count)
    for band in signatures.view(np.uint64).T:
        _, first, bucket = np.unique(band, return_index=True, return_inverse=True)
        leader = first[bucket]
        rows = np.flatnonzero(groups[leader] != groups)
        rows = rows[(signatures[rows] == signatures[leader[rows]]).mean(axis=1) >= _LEAST_OVERLAP]
        edges = (np.ones(len(rows), bool), (groups[rows], groups[leader[rows]]))
        groups = connected_components(coo_array(edges, shape=(count, count)))[1][groups]
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return first[group]


def _signatures(texts: pl.Series) -> np.ndarray:
    words = (
        texts.str.to_lowercase()
        .str.replace_all(r"https?://\S+|www\.\S+|@\w+|\w*\d\w*", " 0 ")
        .str.extract_all(r"\w+|\p{Extended_Pictographic}")
    )
    whole = pl.concat_list(pl.col("text"))
    words = pl.DataFrame({"words": words, "text": texts}).select(
        pl.when(pl.col("words").list.len() > 0).then("words").otherwise(whole)
    )["words"]
    flat = words.explode()
    vocabulary = flat.unique()
    codes = pl.Series([crc32(word.encode()) for word in vocabulary], dtype=pl.UInt64)
    hashed = flat.replace_strict(vocabulary, codes).to_numpy()
    lengths = words.list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    multipliers = np.random.PCG64(0).random_raw(_BANDS * _BAND_WIDTH) | np.uint64(1)
    minima = [np.minimum.reduceat(hashed * factor, starts) for factor in multipliers]
    return np.ascontiguousarray((np.array(minima).T >> np.uint64(32)).astype(np.uint16))


def assign_folds(texts: Sequence[str], gold: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Deals the groups out to the folds, largest first and label by label, for balance."""
    leaders, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.array([text_seed(texts[int(leader)]) for leader in leaders])
    order = np.lexsort((shuffled, *gold[leaders].T, -sizes))
    folds = np.empty(len(leaders), np.int16)
    folds[order] = np.arange(len(leaders)) % FOLDS
    return folds[group]
