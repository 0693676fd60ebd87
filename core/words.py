"""Counting words, also in the scripts that put no spaces between them."""

import polars as pl

_IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_SOUTHEAST_ASIAN = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNSPACED = _IDEOGRAPHIC + _SOUTHEAST_ASIAN
"""The scripts without spaces between words, to put inside a regex character class."""


def word_counts(texts: pl.Series) -> pl.Series:
    """Count the words of each text, as runs of characters between spaces.

    No dictionary is used. A Chinese or Japanese character counts as a word, as in word processors,
    and so do four characters of Thai and its neighbours.
    """
    return texts.str.count_matches(
        rf"[{_IDEOGRAPHIC}]\p{{P}}*|[{_SOUTHEAST_ASIAN}]{{1,4}}\p{{P}}*|[^\s{UNSPACED}]+"
    )
