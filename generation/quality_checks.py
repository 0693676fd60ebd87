"""Checks on text that a model has written. Each returns the reason to reject it, or None."""

import re

from ..corpora.languages import known_word_share

_COMMENTARY = re.compile(
    r"\b(here(?:'s| is| are) (?:the|a|your|my)\b.{0,40}(?:translat|story|news|version)|as an ai\b"
    r"|i (?:can ?not|can't|am unable to) (?:translate|write|help|assist|fulfill)"
    r"|(?:aqui está|segue|eis) (?:a|uma|sua)\b.{0,30}(?:tradução|notícia|versão)"
    r"|como (?:uma? )?(?:ia|modelo de linguagem)\b|não posso (?:traduzir|escrever|ajudar com))"
    r"|(?:^|[\n(*\[])\s*(?:note|nota|observação|translation|tradução|word count|contagem de palavras)\**:",
    re.IGNORECASE,
)
# Links, e-mail addresses, mentions, hashtags, [PLACEHOLDERS], and Reddit's r/ and u/ names.
_NOT_WORDS = re.compile(
    r"https?://\S+|\bwww\.\S+|\b[\w.+-]{1,64}@\w\S*|[@#]\w+|\[[A-Z]+\]|\b[ru]/\w+"
)
_MIN_KNOWN_WORD_SHARE = 0.7
_MIN_WORDS_TO_JUDGE = 4
_MIN_TRIGRAMS_TO_JUDGE = 11
_MIN_DISTINCT_TRIGRAM_SHARE = 0.6


def words(text: str) -> list[str]:
    """Return the words that a translation should change, in lower case."""
    return re.findall(r"[^\W\d_]+", _NOT_WORDS.sub(" ", text).lower())


def commentary(text: str) -> str | None:
    """Reject a text in which the model speaks for itself: an introduction, a note or a refusal."""
    return "commentary" if _COMMENTARY.search(text) else None


def wrong_language(text: str, language: str, likely_other: str) -> str | None:
    """Reject a text with too few known words of `language`, or with more of `likely_other`.

    A text passes if there is no word list for `language`.
    """
    text_words = words(text)
    joined = " ".join(text_words)
    share = known_word_share(joined, language) if text_words else None
    if share is None:
        return None
    other_share = known_word_share(joined, likely_other) if likely_other != language else None
    has_too_few = len(text_words) >= _MIN_WORDS_TO_JUDGE and share < _MIN_KNOWN_WORD_SHARE
    return "wrong_language" if has_too_few or (other_share or 0) > share else None


def repetitive(text: str) -> str | None:
    """Reject a text in which many word trigrams repeat, as when a model is caught in a loop."""
    text_words = words(text)
    trigrams = list(zip(text_words, text_words[1:], text_words[2:], strict=False))
    if len(trigrams) < _MIN_TRIGRAMS_TO_JUDGE:
        return None
    is_repetitive = len(set(trigrams)) < _MIN_DISTINCT_TRIGRAM_SHARE * len(trigrams)
    return "repetitive" if is_repetitive else None
