"""Identifying the language of texts, and naming languages."""

from collections.abc import Sequence

import numpy as np
import polars as pl

_NAMES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "it": "Italian",
    "nl": "Dutch",
    "pt": "Brazilian Portuguese",
}
_SAMPLED_TEXTS = 200
_SAMPLED_CHARACTERS = 50_000
_MIN_KNOWN_SHARE = 0.7
_MIN_LEAD = 0.1
_NOT_WORDS = r"https?://\S+|[@#]\w+"


def known_word_share(text: str, language: str) -> float | None:
    """Return the share of a text's words in a language's dictionary, or None if there is none."""
    from simplemma import in_target_language

    try:
        return in_target_language(text, lang=language)
    except ValueError:
        return None


def known_word_shares(texts: pl.Series, language: str) -> np.ndarray | None:
    """Return the share of each text's words in a language's dictionary, or None if there is none.

    Links, mentions and hashtags are not words. A text without words gets NaN.
    """
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    try:
        dictionary = TrieDictionaryFactory().get_dictionary(language)
    except ValueError:
        return None
    words = (
        texts.str.replace_all(_NOT_WORDS, " ").str.to_lowercase().str.extract_all(r"[\p{L}\p{M}]+")
    )
    distinct = words.explode().drop_nulls().unique()
    known = distinct.filter(
        [word in dictionary or word.capitalize() in dictionary for word in distinct]
    )
    is_known = words.list.eval(pl.element().is_in(known.implode()))
    return is_known.list.mean().fill_null(np.nan).to_numpy()


def likely_language(
    texts: Sequence[str], candidates: Sequence[str] = ("pt", "en", "es")
) -> str | None:
    """Return the candidate whose dictionary clearly fits the texts best, or None."""
    sample = " ".join(texts[:_SAMPLED_TEXTS])[:_SAMPLED_CHARACTERS]
    ranked = sorted(
        ((known_word_share(sample, code) or 0, code) for code in candidates), reverse=True
    )
    best_share, language = ranked[0]
    second_share, _ = ranked[1]
    is_clear = best_share >= _MIN_KNOWN_SHARE and best_share - second_share >= _MIN_LEAD
    return language if is_clear else None


def language_name(code: str) -> str:
    """Return a language's English name, or a description by its ISO 639 code, for a prompt."""
    standard = "ISO 639-1" if len(code) == 2 else "ISO 639-3"
    return _NAMES.get(code, f"the language with the {standard} code '{code}'")
