"""Fingerprints of texts, by which near-duplicates are quick to find."""

import re
from zlib import crc32

import numpy as np
import polars as pl

from ...core.words import UNSPACED

BANDS = [f"band_{number}" for number in range(16)]
"""The columns of the LSH bands. Each packs four 16-bit values of the MinHash signature."""
SKETCH = ["sketch_0", "sketch_1"]
"""The two columns of a 128-bit bitmap, in which each word sets one bit."""
_HASHES_PER_BAND = 4
_MIN_WORDS_BESIDE_NUMBERS = 3
_MIN_WORDS_BEFORE_A_CUT = 8

_LETTER = rf"[\w&&[^{UNSPACED}]]"
_IGNORED_CHARACTER = r"[\p{Cf}\u0300-\u036f'’‘`]"  # Invisible ones, accents and apostrophes.
_LINK = rf"(?:https?://|www\.|(?:[a-z0-9-]+\.)+[a-z]{{2,3}}/)[^\s…{UNSPACED}]+|&#?[a-z0-9]+;"
_MENTION = rf"(?:\b(?:rt|mt|via|cc)\W{{0,3}}|转发\W{{0,3}})?@(?:\w{{1,30}}:|{_LETTER}+)|^\W*rt\b"
_NUMBER = rf"{_LETTER}*\d{_LETTER}*"
_WORD = rf"{_LETTER}+|[{UNSPACED}]|\p{{Extended_Pictographic}}"
_CUT_OFF = r"(?:…|\.\.\.)\s*(?:https?://\S+)?$"
_ELONGATION = re.compile(r"([^\W\d])\1{2,}")


def fingerprints(texts: pl.Series) -> pl.DataFrame:
    """Return a row of fingerprints for each text.

    Returns:
        A frame with these columns:
        BANDS: The MinHash signature of its set of words (Broder, 1997).
        SKETCH: A bitmap of its words, which bounds the overlap of two texts cheaply.
        band_sum: A hash of the whole signature.
        words, size: Its set of hashed words, and their number.
        opening, is_cut, start: As `_tokenize` gives them, to match texts that were cut off.
    """
    tokens = _tokenize(texts)
    hashes = _hash_words(tokens["words"].explode())
    lengths = tokens["words"].list.len().to_numpy().astype(int)
    offsets = np.cumsum(lengths) - lengths
    bands = _minhash_bands(hashes, offsets)
    words = _word_sets(hashes, lengths)
    columns = {
        **dict(zip(BANDS, bands.T, strict=True)),
        **dict(zip(SKETCH, _bitmap_halves(hashes, offsets), strict=True)),
        "band_sum": bands.sum(axis=1),
        "words": words,
        "size": words.list.len(),
    }
    return pl.DataFrame(columns).hstack(tokens.drop("words"))


def _hash_words(words: pl.Series) -> np.ndarray:
    """Hash each word to 31 bits, after shortening elongations such as "sooo"."""
    vocabulary = words.unique()
    hashes = [crc32(_ELONGATION.sub(r"\1", word).encode()) >> 1 for word in vocabulary]
    return words.replace_strict(vocabulary, pl.Series(hashes, dtype=pl.UInt64)).to_numpy()


def _minhash_bands(hashes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return an array of shape (texts, bands), given where each text's words start in `hashes`."""
    # Multiplying by an odd number permutes the 64-bit integers.
    multipliers = np.random.PCG64(0).random_raw(len(BANDS) * _HASHES_PER_BAND) | np.uint64(1)
    minima = [np.minimum.reduceat(hashes * multiplier, offsets) for multiplier in multipliers]
    signatures = (np.array(minima).T >> np.uint64(32)).astype(np.uint16)
    return np.ascontiguousarray(signatures).view(np.uint64)


def _bitmap_halves(hashes: np.ndarray, offsets: np.ndarray) -> list[np.ndarray]:
    """Return each text's bitmap as two 64-bit halves. A hash's lowest 7 bits choose its bit."""
    bits = np.uint64(1) << (hashes & 63)
    return [np.bitwise_or.reduceat(bits * ((hashes & 64) == half), offsets) for half in (0, 64)]


def _word_sets(hashes: np.ndarray, lengths: np.ndarray) -> pl.Series:
    """Return each text's distinct word hashes as a sorted list."""
    # One sort of (text, word) keys is faster than a set for each text.
    text_numbers = np.repeat(np.arange(len(lengths), dtype=np.uint64), lengths)
    keys = np.sort(text_numbers << 32 | hashes)
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    words = pl.DataFrame({"text": keys >> 32, "word": keys.astype(np.uint32)}).set_sorted("text")
    return words.group_by("text", maintain_order=True).agg("word")["word"]


def _tokenize(texts: pl.Series) -> pl.DataFrame:
    """Reduce texts to the words that their copies would share.

    Sharing a post adds links and mentions, and a template changes numbers, so those are ignored.

    Returns:
        A frame with these columns:
        words: The tokens to compare. There is always at least one.
        opening: The words joined by spaces, without a last one that may have been cut in half.
        is_cut: Whether the text is long enough to match by its opening, and ends in an ellipsis.
        start: A hash of the first words, which a cut text shares with any that continues it.
    """
    text = pl.col("text")
    folded = text.str.replace_all("´", "'").str.normalize("NFKD").str.to_lowercase()
    folded = folded.str.replace_all(_IGNORED_CHARACTER, "").str.normalize("NFC")
    without_links = pl.col("folded").str.replace_all(_LINK, " ").str.replace_all(_MENTION, " ")

    content = pl.col("content")
    # A script without spaces gives its characters and, since those are few, their bigrams.
    runs = content.str.extract_all(rf"[{UNSPACED}]{{2,}}")
    shifted_runs = runs.list.eval(pl.element().str.slice(1))
    bigrams = pl.concat_list(runs, shifted_runs).list.join(" ").str.extract_all(r"\S\S")
    numbers_masked = content.str.replace_all(_NUMBER, " 0 ").str.extract_all(_WORD)

    tokens = pl.col("tokens")
    is_cut = text.str.contains(_CUT_OFF) & (tokens.list.len() > _MIN_WORDS_BEFORE_A_CUT)
    frame = (
        pl.DataFrame({"text": texts})
        .with_columns(folded=folded)
        .with_columns(content=without_links)
        .with_columns(masked=numbers_masked, tokens=content.str.extract_all(_WORD), bigrams=bigrams)
        .with_columns(is_cut=is_cut)
    )

    # The less a text has, the less of it is ignored.
    words_beside_numbers = pl.col("masked").list.set_difference(["0"]).list.len()
    words = (
        pl.when(words_beside_numbers >= _MIN_WORDS_BESIDE_NUMBERS)
        .then(pl.concat_list("masked", "bigrams"))
        .when(tokens.list.len() > 0)
        .then(pl.concat_list("tokens", "bigrams"))
        .when(content.str.contains(r"\S"))
        .then(pl.concat_list(content.str.strip_chars()))
        .otherwise(pl.concat_list("folded"))
    )
    complete_words = tokens.list.len().cast(pl.Int64) - pl.col("is_cut").cast(pl.Int64)
    return frame.select(
        words=words,
        opening=tokens.list.head(complete_words).list.join(" "),
        is_cut="is_cut",
        start=tokens.list.head(_MIN_WORDS_BEFORE_A_CUT - 1).list.join(" ").hash(),
    )
