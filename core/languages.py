"""Telling the language of texts."""

from collections.abc import Sequence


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
