"""Telling the language of texts."""

from collections.abc import Sequence

_NAMES = {
    **{"de": "German", "en": "English", "es": "Spanish", "fr": "French", "it": "Italian"},
    **{"nl": "Dutch", "pt": "Brazilian Portuguese"},
}


def word_share(text: str, language: str) -> float | None:
    """The share of the text's words that the language's dictionary knows. None without one."""
    from simplemma import in_target_language

    try:
        return in_target_language(text, lang=language)
    except ValueError:
        return None


def likely_language(
    texts: Sequence[str], candidates: Sequence[str] = ("pt", "en", "es")
) -> str | None:
    """The candidate that clearly fits the texts, if one does."""
    sample = " ".join(texts[:200])[:50_000]
    (best, language), (second, _), *_ = sorted(
        ((word_share(sample, code) or 0, code) for code in candidates), reverse=True
    )
    return language if best >= 0.7 and best - second >= 0.1 else None


def language_name(code: str) -> str:
    standard = "ISO 639-1" if len(code) == 2 else "ISO 639-3"
    return _NAMES.get(code, f"the language with the {standard} code '{code}'")
