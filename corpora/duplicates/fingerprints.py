"""What a text shares with its copies, in forms that are quick to compare."""

import re
from zlib import crc32

import numpy as np
import polars as pl

from ...core.words import UNSPACED

BANDS = [f"band_{number}" for number in range(16)]
"""Each holds four values of the MinHash signature."""
SKETCH = ["sketch_0", "sketch_1"]
"""Together 128 bits, of which each word sets one."""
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


def fingerprints(texts: pl.Series) -> pl.DataFrame:
    """BANDS and their `band_sum`; the set of hashed `words`, their number `size`, and SKETCH;
    and `opening`, `is_cut` and `start` as `_read` gives them.
    """
    read = _read(texts)
    flat = read["words"].explode()
    vocabulary = flat.unique()
    codes = [crc32(_DRAWN_OUT.sub(r"\1", word).encode()) >> 1 for word in vocabulary]
    hashed = flat.replace_strict(vocabulary, pl.Series(codes, dtype=pl.UInt64)).to_numpy()
    lengths = read["words"].list.len().to_numpy().astype(int)
    starts = np.cumsum(lengths) - lengths
    multipliers = np.random.PCG64(0).random_raw(len(BANDS) * 4) | np.uint64(1)
    minima = [np.minimum.reduceat(hashed * factor, starts) for factor in multipliers]
    signatures = np.ascontiguousarray((np.array(minima).T >> np.uint64(32)).astype(np.uint16))
    bands, bits = signatures.view(np.uint64), np.uint64(1) << (hashed & 63)
    sketch = [np.bitwise_or.reduceat(bits * (hashed & 64 == half), starts) for half in (0, 64)]
    words = _sets(hashed, lengths)
    columns = dict(zip([*BANDS, *SKETCH], [*bands.T, *sketch], strict=True))
    columns |= {"band_sum": bands.sum(axis=1), "words": words, "size": words.list.len()}
    return pl.DataFrame(columns).hstack(read.drop("words"))


def _sets(hashed: np.ndarray, lengths: np.ndarray) -> pl.Series:
    """Sorting each word behind its text's number is faster than a set for each text."""
    keys = np.sort(np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths) << 32 | hashed)
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    words = pl.DataFrame({"text": keys >> 32, "word": keys.astype(np.uint32)}).set_sorted("text")
    return words.group_by("text", maintain_order=True).agg("word")["word"]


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
        # A text that was cut off has these words in common with any that goes on from it.
        start=written.list.head(_FEWEST_WORDS_BEFORE_A_CUT - 1).list.join(" ").hash(),
    )
