"""Groups of texts that are one piece of evidence.

A grouping is an array that gives, for each text, the index of the first text in its group.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..core.words import UNSPACED

_BANDS, _BAND_WIDTH = 16, 4
_LEAST_OVERLAP = 0.75
_CHUNK = 20_000
_FEWEST_WORDS_BESIDE_NUMBERS = 3

_LETTER = rf"[\w&&[^{UNSPACED}]]"
_LINK = rf"(?:https?://|www\.|pic\.twitter\.com/)[^\s{UNSPACED}]+"
_MENTION = rf"(?:\b(?:rt|mt|via|cc)\W{{0,3}}|转发\W{{0,3}})?@(?:\w{{1,30}}:|{_LETTER}+)|^\W*rt\b"
_NUMBER = rf"{_LETTER}*\d{_LETTER}*"
_WORD = rf"{_LETTER}+|[{UNSPACED}]{{1,2}}|\p{{Extended_Pictographic}}"


def near_duplicate_groups(texts: Sequence[str] | pl.Series) -> np.ndarray:
    """Links the texts that share about three quarters of their words, by MinHash."""
    series = pl.Series(texts, dtype=pl.String)
    signatures = np.vstack(
        [_signatures(series[at : at + _CHUNK]) for at in range(0, len(series), _CHUNK)]
    )
    bands = signatures.view(np.uint64)
    groups = np.arange(len(series))
    # A text is compared with the first of its bucket only. The sum makes buckets of equal texts.
    for band in (bands.sum(axis=1), *bands.T):
        leader = _first_alike(band)
        rows = np.flatnonzero(groups[leader] != groups)
        rows = rows[(signatures[rows] == signatures[leader[rows]]).mean(axis=1) >= _LEAST_OVERLAP]
        groups = _components(groups[rows], groups[leader[rows]], len(series))[groups]
    return _first_alike(groups)


def key_groups(keys: Sequence[str | None] | pl.Series) -> np.ndarray:
    """Links the texts with the same key, such as an author. A text without one stays alone."""
    rows = pl.int_range(pl.len())
    frame = pl.DataFrame({"key": pl.Series(keys, dtype=pl.String)}).with_columns(row=rows)
    first = pl.when(pl.col("key").is_not_null()).then(pl.col("row").min().over("key"))
    return frame.select(first.otherwise("row")).to_series().to_numpy()


def joined(*groupings: np.ndarray) -> np.ndarray:
    """Links the texts that any of these links. Any integers may name their groups."""
    count = len(groupings[0])
    leaders = np.concatenate([_first_alike(grouping) for grouping in groupings])
    return _first_alike(_components(np.tile(np.arange(count), len(groupings)), leaders, count))


def _first_alike(values: np.ndarray) -> np.ndarray:
    _, first, which = np.unique(values, return_index=True, return_inverse=True)
    return first[which]


def _components(a: np.ndarray, b: np.ndarray, count: int) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(a), bool), (a, b)), (count, count)))[1]


def _words(texts: pl.Series) -> pl.Series:
    """What copies share. Sharing a post adds links and mentions, and a template changes numbers."""
    whole = pl.col("text").str.normalize("NFKC").str.to_lowercase()
    bare = pl.col("whole").str.replace_all(_LINK, " ").str.replace_all(_MENTION, " ")
    # In a script without spaces, each pair of neighbouring characters stands for a word.
    shifted = pl.col("bare").str.extract_all(rf"[{UNSPACED}]{{3,}}")
    shifted = shifted.list.eval(pl.element().str.slice(1)).list.join(" ")
    plain = pl.col("bare").str.replace_all(_NUMBER, " 0 ").str.extract_all(_WORD)
    is_template = pl.col("plain").list.set_difference(["0"]).list.len()
    frame = (
        pl.DataFrame({"text": texts})
        .with_columns(whole=whole)
        .with_columns(bare=bare)
        .with_columns(bare=pl.concat_str("bare", shifted, separator=" "))
        .with_columns(plain=plain, written=pl.col("bare").str.extract_all(_WORD))
    )
    return frame.select(
        pl.when(is_template >= _FEWEST_WORDS_BESIDE_NUMBERS)
        .then("plain")
        .when(pl.col("written").list.len() > 0)
        .then("written")
        .when(pl.col("bare").str.contains(r"\S"))
        .then(pl.concat_list(pl.col("bare").str.strip_chars()))
        .otherwise(pl.concat_list("whole"))
    ).to_series()


def _signatures(texts: pl.Series) -> np.ndarray:
    words = _words(texts)
    flat = words.explode()
    vocabulary = flat.unique()
    codes = pl.Series([crc32(word.encode()) for word in vocabulary], dtype=pl.UInt64)
    hashed = flat.replace_strict(vocabulary, codes).to_numpy()
    lengths = words.list.len().to_numpy().astype(np.int64)
    starts = np.cumsum(lengths) - lengths
    multipliers = np.random.PCG64(0).random_raw(_BANDS * _BAND_WIDTH) | np.uint64(1)
    minima = [np.minimum.reduceat(hashed * factor, starts) for factor in multipliers]
    return np.ascontiguousarray((np.array(minima).T >> np.uint64(32)).astype(np.uint16))
