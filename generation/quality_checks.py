"""Checks on text that a model has written. Each returns the reason to reject it, or None."""

import re

from ..corpora.languages import word_share

_COMMENTARY = re.compile(
    r"\b(here(?:'s| is| are) (?:the|a|your|my)\b.{0,40}(?:translat|story|news|version)|as an ai\b"
    r"|i (?:can ?not|can't|am unable to) (?:translate|write|help|assist|fulfill)"
    r"|(?:aqui está|segue|eis) (?:a|uma|sua)\b.{0,30}(?:tradução|notícia|versão)"
    r"|como (?:uma? )?(?:ia|modelo de linguagem)\b|não posso (?:traduzir|escrever|ajudar com))"
    r"|(?:^|[\n(*\[])\s*(?:note|nota|observação|translation|tradução|word count|contagem de palavras)\**:",
    re.IGNORECASE,
)
_LEAST_KNOWN_WORDS = 0.7
_ENOUGH_WORDS = 4


def words(text: str) -> list[str]:
    """The words that a translation should change: no links, mentions, tags or [PLACEHOLDERS]."""
    return re.findall(
        r"[^\W\d_]+",
        re.sub(
            r"https?://\S+|\bwww\.\S+|\b[\w.+-]{1,64}@\w\S*|[@#]\w+|\[[A-Z]+\]|\b[ru]/\w+",
            " ",
            text,
        ).lower(),
    )


def commentary(text: str) -> str | None:
    return "commentary" if _COMMENTARY.search(text) else None


def wrong_language(text: str, language: str, likely_other: str) -> str | None:
    plain = " ".join(words(text))
    if not plain or (share := word_share(plain, language)) is None:
        return None
    other = word_share(plain, likely_other) or 0 if likely_other != language else 0
    too_few = len(plain.split()) >= _ENOUGH_WORDS and share < _LEAST_KNOWN_WORDS
    return "wrong_language" if too_few or other > share else None


def repetitive(text: str) -> str | None:
    found = words(text)
    triples = list(zip(found, found[1:], found[2:], strict=False))
    return "repetitive" if len(triples) > 10 and len(set(triples)) < 0.6 * len(triples) else None
