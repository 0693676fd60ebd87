"""Signatures of texts: a few numbers each, by which near-duplicates are quick to find.

The warehouse stores them, so any change to their values needs a migration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_rows
from .tokens import Tokens, tokenize

BANDS = [f"band_{number}" for number in range(16)]
"""The columns of the LSH bands. Each packs four 16-bit values of the MinHash signature."""
HASHES_PER_BAND = 4
SKETCH = ["sketch_0", "sketch_1"]
"""The two columns of a 128-bit bitmap, in which each word sets one bit."""
STARTS = {"start_7": 7, "start_12": 12, "start_18": 18, "start_28": 28}
"""The columns that hash a text's first words, each with its number of words."""
SIGNATURE_SCHEMA: dict[str, pl.DataType] = {
    **dict.fromkeys([*BANDS, *SKETCH], pl.UInt64()),
    "size": pl.UInt32(),  # The number of distinct words.
    "start_7": pl.UInt32(),
    "start_12": pl.UInt16(),  # These only tell apart texts with the same `start_7`.
    "start_18": pl.UInt16(),
    "start_28": pl.UInt16(),
    # For a text that was cut off, how many of `STARTS` any continuation shares. Otherwise 0.
    "cut_level": pl.UInt8(),
    "is_retweet": pl.UInt8(),
    "length": pl.UInt32(),  # In characters.
}

_CUT_OFF = r"(?:…|\.\.\.)\s*(?:https?://\S+)?$"
_WORDS_IN_CACHE = 2048  # Their MinHash values fit in a processor's second-level cache.
# Multiplying by an odd number permutes the 64-bit integers.
_MULTIPLIERS = np.random.PCG64(0).random_raw(len(BANDS) * HASHES_PER_BAND) | np.uint64(1)

Strings = Sequence[str | None] | pl.Series | ChunkedTable
"""A column of strings. A chunked table must have just one column."""


class SignedTexts(Protocol):
    """A pool of texts with their signatures. Each call may be a read from the database."""

    def column(self, name: str) -> np.ndarray:
        """Return one column of `SIGNATURE_SCHEMA` for the whole pool, in its type."""
        ...

    def texts(self, indices: np.ndarray) -> pl.Series:
        """Return the texts at these indices of the pool, in that order."""
        ...


@dataclass(frozen=True)
class _SignedTable:
    """A pool in two chunked tables."""

    cells: ChunkedTable
    signatures: ChunkedTable

    def column(self, name: str) -> np.ndarray:
        return self.signatures[name].to_numpy()

    def texts(self, indices: np.ndarray) -> pl.Series:
        is_wanted = np.zeros(len(self.cells), bool)
        is_wanted[indices] = True
        # As Python values, since a few cells of a chunk would keep all its strings in memory.
        chunks = self.cells.filter(is_wanted).cells("cell")
        found = pl.Series([text for chunk in chunks for text in chunk.to_list()], dtype=pl.String)
        return found[np.searchsorted(np.flatnonzero(is_wanted), indices)]


def sign_texts(texts: Strings) -> SignedTexts:
    """Return a pool of these texts. The signatures of a chunked table go to its spill buffer."""
    cells = as_table(texts)
    chunks = cells.slices(chunk_rows()) if len(cells) else cells.chunks()
    signatures = (text_signatures(chunk.to_series()) for chunk in chunks)
    return _SignedTable(cells, ChunkedTable.from_chunks(signatures, cells.buffer))


def as_table(strings: Strings) -> ChunkedTable:
    """Return the strings as a chunked table with the one column `cell`."""
    if isinstance(strings, ChunkedTable):
        return strings.select(cell=strings.columns[0])
    return ChunkedTable.from_frame(pl.DataFrame({"cell": pl.Series(strings, dtype=pl.String)}))


def text_signatures(texts: pl.Series) -> pl.DataFrame:
    """Return a row of `SIGNATURE_SCHEMA` for each text of one chunk."""
    if texts.is_empty():
        return pl.DataFrame(schema=SIGNATURE_SCHEMA)
    texts = texts.fill_null("")
    tokens = tokenize(texts)
    # The last word of a cut text is dropped, and a continuation may lengthen the one before it.
    level = np.searchsorted(list(STARTS.values()), tokens.sequences.lengths - 2, side="right")
    columns = {
        **dict(zip(BANDS, minhash_bands(tokens).T, strict=True)),
        **dict(zip(SKETCH, _bitmap_halves(tokens), strict=True)),
        "size": tokens.sets.lengths,
        **_start_hashes(tokens),
        "cut_level": level * texts.str.contains(_CUT_OFF).to_numpy(),
    }
    return pl.DataFrame(columns).hstack(originality(texts)).cast(pl.Schema(SIGNATURE_SCHEMA))


def originality(texts: pl.Series) -> pl.DataFrame:
    """Return the columns that tell which of some near-duplicates is their original."""
    return pl.DataFrame(
        {"is_retweet": texts.str.starts_with("RT "), "length": texts.str.len_chars()}
    )


def minhash_bands(tokens: Tokens) -> np.ndarray:
    """Return the MinHash signatures (Broder, 1997), as an array of shape (texts, bands)."""
    permuted = np.empty((len(tokens.hashes), len(_MULTIPLIERS)), np.uint32)
    for start in range(0, len(permuted), _WORDS_IN_CACHE):
        block = slice(start, start + _WORDS_IN_CACHE)
        products = tokens.hashes[block, None] * _MULTIPLIERS
        permuted[block] = np.right_shift(products, np.uint64(32), out=products)
    sizes, offsets = tokens.sets.lengths, tokens.sets.offsets
    signatures = np.empty((len(sizes), len(_MULTIPLIERS)), np.uint16)
    # Sets of one size make a rectangle, whose minima numpy finds with vector instructions.
    order = np.argsort(sizes)
    for rows in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
        size = int(sizes[rows[0]])
        words = tokens.sets.values[offsets[rows] + np.arange(size)[:, None]]
        step = max(_WORDS_IN_CACHE // size, 1)
        for start in range(0, len(rows), step):
            block = slice(start, start + step)
            signatures[rows[block]] = permuted.take(words[:, block], axis=0).min(axis=0)
    return signatures.view(np.uint64)


def _bitmap_halves(tokens: Tokens) -> list[np.ndarray]:
    """Return each text's bitmap as two 64-bit halves. A hash's lowest 7 bits choose its bit."""
    bits = np.uint64(1) << (tokens.hashes & 63)
    halves = (bits * ((tokens.hashes & 64) == half) for half in (0, 64))
    return [np.bitwise_or.reduceat(h[tokens.sets.values], tokens.sets.offsets) for h in halves]


def _start_hashes(tokens: Tokens) -> dict[str, np.ndarray]:
    """Return the columns of `STARTS`. A text with too few words for one has 0 there."""
    words, offsets = tokens.sequences, tokens.sequences.offsets
    columns = {}
    for name, count in STARTS.items():
        rows = np.flatnonzero(words.lengths >= count)
        first_words = tokens.hashes[words.values[offsets[rows, None] + np.arange(count)]]
        bits = 32 if SIGNATURE_SCHEMA[name] == pl.UInt32 else 16
        columns[name] = np.zeros(len(offsets), np.uint64)
        columns[name][rows] = (first_words @ _MULTIPLIERS[:count]) >> np.uint64(64 - bits)
    return columns
