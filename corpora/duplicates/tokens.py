"""Reducing texts to the words that their copies would share.

Sharing a post adds links and mentions, and a template changes numbers, so those are ignored.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import polars as pl

from ...core.ranks import sorted_distinct
from ...core.words import UNSPACED
from .ragged import Ragged

_MIN_WORDS_BESIDE_NUMBERS = 3

_LETTER = rf"[\w&&[^{UNSPACED}]]"
# Unicode normalisation leaves ASCII, curly quotes, dashes and emoji as they are.
_MAY_NEED_NORMALISING = r"[^\x00-\x7f‘’“”–—\U0001f300-\U0001faff]"
_IGNORED_CHARACTER = r"[\p{Cf}\u0300-\u036f'’‘`]"  # Invisible ones, accents and apostrophes.
_LINK = rf"(?:https?://|www\.|(?:[a-z0-9-]+\.)+[a-z]{{2,3}}/)[^\s…{UNSPACED}]+|&#?[a-z0-9]+;"
_MENTION = rf"(?:\b(?:rt|mt|via|cc)\W{{0,3}}|转发\W{{0,3}})?@(?:\w{{1,30}}:|{_LETTER}+)|^\W*rt\b"
_NUMBER = rf"{_LETTER}*\d{_LETTER}*"
_WORD = rf"{_LETTER}+|[{UNSPACED}]|\p{{Extended_Pictographic}}"
_UNSPACED_RUN = rf"[{UNSPACED}]{{2,}}"
_ELONGATION = re.compile(r"([^\W\d])\1\1+")


@dataclass(frozen=True)
class Tokens:
    """The words of some texts, as indices into `hashes`."""

    hashes: np.ndarray
    """The distinct 31-bit hashes of the words, in ascending order."""
    sequences: Ragged
    """Each text's words in their order, with its numbers."""
    sets: Ragged
    """Each text's distinct words to compare, in ascending order. There is always at least one."""


def tokenize(texts: pl.Series) -> Tokens:
    """Split one or more texts into words."""
    folded = _fold(texts)
    content = _without_links(folded)
    # No word spans a space, so the regexes see each distinct piece between spaces only once.
    split = content.str.split(" ")
    pieces, codes = _dictionary_encode(split.explode())
    text_pieces = Ragged(codes, split.list.len().to_numpy().astype(int))
    has_digit = pieces.str.contains(r"\d").to_numpy()
    has_run = pieces.str.contains(_UNSPACED_RUN).to_numpy()
    vocabulary, (words, masked_words, bigrams) = _encode_lists(
        pieces.str.extract_all(_WORD),
        pieces.filter(has_digit).str.replace_all(_NUMBER, " 0 ").str.extract_all(_WORD),
        _bigrams(pieces.filter(has_run)),
    )
    plain = words.expand(text_pieces)

    # The less a text has, the less of it is ignored: first it keeps its numbers, then everything.
    numbered = np.flatnonzero(np.logical_or.reduceat(has_digit[codes], text_pieces.offsets))
    masked = words.replaced(has_digit, masked_words).expand(text_pieces.take(numbered))
    beside_numbers = masked.keys()[(vocabulary != "0").to_numpy()[masked.values]]
    is_masked = _sets_from_keys(beside_numbers, len(numbered)).lengths >= _MIN_WORDS_BESIDE_NUMBERS
    is_plain = np.ones(len(texts), bool)
    is_plain[numbered[is_masked]] = False
    wordless = np.flatnonzero(plain.lengths == 0)
    rest = content[wordless]
    wholes = rest.str.strip_chars().zip_with(rest.str.contains(r"\S"), folded[wordless])

    parts = [
        (np.flatnonzero(is_plain), plain.filter(is_plain)),
        (numbered[is_masked], masked.filter(is_masked)),
        (wordless, Ragged(len(vocabulary) + np.arange(len(wordless)), np.ones_like(wordless))),
    ]
    with_runs = np.flatnonzero(np.logical_or.reduceat(has_run[codes], text_pieces.offsets))
    nothing = Ragged(np.empty(0, int), np.zeros(len(pieces), int))
    parts.append(
        (with_runs, nothing.replaced(has_run, bigrams).expand(text_pieces.take(with_runs)))
    )
    hashes, code = np.unique(_hash_words(pl.concat([vocabulary, wholes])), return_inverse=True)
    keys = [np.repeat(rows << 32, part.lengths) | code[part.values] for rows, part in parts]
    sets = _sets_from_keys(np.concatenate(keys), len(texts))
    return Tokens(hashes, Ragged(code[plain.values], plain.lengths), sets)


def openings(texts: pl.Series, is_cut: np.ndarray) -> pl.Series:
    """Return each text's words joined by spaces, without the last if the text was cut off."""
    frame = pl.DataFrame({"words": _without_links(_fold(texts)).str.extract_all(_WORD)})
    words = pl.col("words")
    complete = words.list.len().cast(pl.Int64) - pl.Series(is_cut).cast(pl.Int64)
    return frame.select(words.list.head(complete).list.join(" ")).to_series()


def _fold(texts: pl.Series) -> pl.Series:
    """Remove the differences of case, accents and Unicode forms."""
    rows = texts.str.contains(_MAY_NEED_NORMALISING).arg_true()
    texts = _at(texts, rows, lambda some: some.str.replace_all("´", "'").str.normalize("NFKD"))
    texts = texts.str.to_lowercase().str.replace_all(_IGNORED_CHARACTER, "")
    return _at(texts, rows, lambda some: some.str.normalize("NFC"))


def _without_links(folded: pl.Series) -> pl.Series:
    """Replace links and mentions with spaces."""
    rows = folded.str.contains(r"/|&|www\.").arg_true()
    folded = _at(folded, rows, lambda some: some.str.replace_all(_LINK, " "))
    rows = (folded.str.contains("@", literal=True) | folded.str.contains(r"^\W*rt")).arg_true()
    return _at(folded, rows, lambda some: some.str.replace_all(_MENTION, " "))


def _at(texts: pl.Series, rows: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Apply a costly change only at the rows that may need it."""
    return texts.clone().scatter(rows, change(texts[rows])) if len(rows) else texts


def _bigrams(pieces: pl.Series) -> pl.Series:
    """List the pairs of characters in scripts without spaces, whose characters are too few."""
    runs = pl.first().str.extract_all(_UNSPACED_RUN)
    both = pl.concat_list(runs, runs.list.eval(pl.element().str.slice(1)))
    return pieces.to_frame().select(both.list.join(" ").str.extract_all(r"\S\S")).to_series()


def _dictionary_encode(strings: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """Return the distinct strings, and each string's index into them."""
    # Categories of their own, since polars would keep the global ones for good.
    codes = strings.cast(pl.Categorical(pl.Categories.random())).to_physical().to_numpy()
    codes = codes.astype(int)
    example = np.zeros(codes.max(initial=-1) + 1, int)
    example[codes] = np.arange(len(codes))
    return strings[example], codes


def _encode_lists(*columns: pl.Series) -> tuple[pl.Series, list[Ragged]]:
    """Return the vocabulary of some columns of lists of words, and each as indices into it."""
    lengths = [column.list.len().to_numpy().astype(int) for column in columns]
    words = [column.filter(n > 0).explode() for column, n in zip(columns, lengths, strict=True)]
    vocabulary, codes = _dictionary_encode(pl.concat(words))
    values = np.split(codes, np.cumsum([len(part) for part in words[:-1]]))
    return vocabulary, list(map(Ragged, values, lengths))


def _sets_from_keys(keys: np.ndarray, count: int) -> Ragged:
    """Return `count` sorted sets, from keys as `Ragged.keys` makes them."""
    # One sort of all keys is faster than a set for each text.
    keys = sorted_distinct(keys)
    return Ragged(keys & 0xFFFFFFFF, np.diff(np.searchsorted(keys, np.arange(count + 1) << 32)))


def _hash_words(words: pl.Series) -> np.ndarray:
    """Hash each word to 31 bits, after shortening elongations such as "sooo"."""
    # Folding has removed every apostrophe, so one can separate the words.
    shortened = _ELONGATION.sub(r"\1", words.str.join("'").item()).encode().split(b"'")
    return np.fromiter(map(crc32, shortened), np.uint64, len(words)) >> np.uint64(1)
