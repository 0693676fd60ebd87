"""Groups of texts that are one piece of evidence.

A grouping is an array that gives, for each text, the index of the first text in its group.
"""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array, vstack

from ..core.words import UNSPACED

_BANDS, _BAND_WIDTH = 16, 4
_LEAST_OVERLAP = 0.75
_LEAST_ESTIMATE = 0.5  # Four standard errors under the overlap.
_CHUNK = 20_000
_FEWEST_WORDS_BESIDE_NUMBERS = 3
_FEWEST_WORDS_BEFORE_A_CUT = 8

_LETTER = rf"[\w&&[^{UNSPACED}]]"
_UNSEEN_OR_OPTIONAL = r"[\p{Cf}\u0300-\u036f'’‘`]"  # Also accents and apostrophes.
_LINK = rf"(?:https?://|www\.|(?:[a-z0-9-]+\.)+[a-z]{{2,3}}/)[^\s…{UNSPACED}]+|&#?[a-z0-9]+;"
_MENTION = rf"(?:\b(?:rt|mt|via|cc)\W{{0,3}}|转发\W{{0,3}})?@(?:\w{{1,30}}:|{_LETTER}+)|^\W*rt\b"
_NUMBER = rf"{_LETTER}*\d{_LETTER}*"
_WORD = rf"{_LETTER}+|[{UNSPACED}]|\p{{Extended_Pictographic}}"
_CUT_OFF = r"(?:…|\.\.\.)\s*(?:https?://\S+)?$"
_DRAWN_OUT = re.compile(r"([^\W\d])\1{2,}")


def near_duplicate_groups(texts: Sequence[str] | pl.Series) -> np.ndarray:
    """Links two texts if three quarters of the words in either are in both, or if one is the
    other cut off. MinHash proposes the pairs, and their words decide."""
    series = pl.Series(texts, dtype=pl.String)
    chunks = [_features(series[at : at + _CHUNK]) for at in range(0, len(series), _CHUNK)]
    words, signatures, openings = zip(*chunks, strict=True)
    words, signatures = csr_array(vstack(words)), np.vstack(signatures)
    groups = _cut_off_groups(pl.concat(openings))
    del chunks, openings
    bands = signatures.view(np.uint64)
    # A text is compared with the first of its bucket only. The sum makes buckets of equal texts.
    for band in (bands.sum(axis=1), *bands.T):
        leader = _first_alike(band)
        rows = np.flatnonzero(groups[leader] != groups)
        rows = rows[(signatures[rows] == signatures[leader[rows]]).mean(axis=1) >= _LEAST_ESTIMATE]
        rows = rows[_overlap(words[rows], words[leader[rows]]) >= _LEAST_OVERLAP]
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
    from scipy.sparse.csgraph import connected_components  # It brings in all of scipy.linalg.

    return connected_components(coo_array((np.ones(len(a), bool), (a, b)), (count, count)))[1]


def _overlap(a: csr_array, b: csr_array) -> np.ndarray:
    shared = np.diff(csr_array(a.multiply(b)).indptr)
    return shared / (np.diff(a.indptr) + np.diff(b.indptr) - shared)


def _cut_off_groups(openings: pl.DataFrame) -> np.ndarray:
    """In sorted order, a text that was cut off stands right before one that goes on from it."""
    ordered = openings.with_row_index().sort("opening", "is_cut", descending=[False, True])
    goes_on = pl.col("opening").shift(-1).str.starts_with(pl.col("opening"))
    pairs = ordered.with_columns(next=pl.col("index").shift(-1)).filter(pl.col("is_cut") & goes_on)
    return _components(pairs["index"].to_numpy(), pairs["next"].to_numpy(), len(openings))


def _features(texts: pl.Series) -> tuple[csr_array, np.ndarray, pl.DataFrame]:
    """Each text's set of hashed words, its MinHash signature, and its words up to any cut."""
    read = _read(texts)
    flat = read["words"].explode()
    vocabulary = flat.unique()
    codes = [crc32(_DRAWN_OUT.sub(r"\1", word).encode()) >> 1 for word in vocabulary]
    hashed = flat.replace_strict(vocabulary, pl.Series(codes, dtype=pl.UInt64)).to_numpy()
    bounds = np.append(0, np.cumsum(read["words"].list.len().to_numpy())).astype(np.int32)
    multipliers = np.random.PCG64(0).random_raw(_BANDS * _BAND_WIDTH) | np.uint64(1)
    minima = [np.minimum.reduceat(hashed * factor, bounds[:-1]) for factor in multipliers]
    signatures = np.ascontiguousarray((np.array(minima).T >> np.uint64(32)).astype(np.uint16))
    cells = (np.ones(len(hashed), bool), hashed.astype(np.int32), bounds)
    words = csr_array(cells, (len(texts), 2**31 - 1))
    words.sum_duplicates()
    return words, signatures, read.select("opening", "is_cut")


def _read(texts: pl.Series) -> pl.DataFrame:
    """What copies share. Sharing a post adds links and mentions, and a template changes numbers."""
    text, bare, written = pl.col("text"), pl.col("bare"), pl.col("written")
    whole = text.str.replace_all("´", "'").str.normalize("NFKD").str.to_lowercase()
    whole = whole.str.replace_all(_UNSEEN_OR_OPTIONAL, "").str.normalize("NFC")
    # A script without spaces gives its characters and, since those are few, the pairs of neighbours.
    runs = bare.str.extract_all(rf"[{UNSPACED}]{{2,}}")
    both_ways = pl.concat_list(runs, runs.list.eval(pl.element().str.slice(1))).list.join(" ")
    pairs = both_ways.str.extract_all(r"\S\S")
    plain = bare.str.replace_all(_NUMBER, " 0 ").str.extract_all(_WORD)
    frame = (
        pl.DataFrame({"text": texts})
        .with_columns(whole=whole)
        .with_columns(
            bare=pl.col("whole").str.replace_all(_LINK, " ").str.replace_all(_MENTION, " ")
        )
        .with_columns(plain=plain, written=bare.str.extract_all(_WORD), pairs=pairs)
        .with_columns(
            is_cut=text.str.contains(_CUT_OFF) & (written.list.len() > _FEWEST_WORDS_BEFORE_A_CUT)
        )
    )
    beside_numbers = pl.col("plain").list.set_difference(["0"]).list.len()
    whole_words = written.list.len().cast(pl.Int64) - pl.col("is_cut").cast(pl.Int64)
    return frame.select(
        words=pl.when(beside_numbers >= _FEWEST_WORDS_BESIDE_NUMBERS)
        .then(pl.concat_list("plain", "pairs"))
        .when(written.list.len() > 0)
        .then(pl.concat_list("written", "pairs"))
        .when(bare.str.contains(r"\S"))
        .then(pl.concat_list(bare.str.strip_chars()))
        .otherwise(pl.concat_list("whole")),
        opening=written.list.head(whole_words).list.join(" "),
        is_cut="is_cut",
    )
