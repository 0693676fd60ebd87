"""Emotion names, in English and Portuguese."""

import re
import unicodedata

NEUTRAL = "neutral"
PLUTCHIK = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
# Plutchik's eight and the 27 of GoEmotions. A file with other labels must declare them.
KNOWN = frozenset(PLUTCHIK) | {
    *("admiration", "amusement", "annoyance", "approval", "caring", "confusion", "curiosity"),
    *("desire", "disappointment", "disapproval", "embarrassment", "excitement", "gratitude"),
    *("grief", "love", "nervousness", "optimism", "pride", "realization", "relief", "remorse"),
    NEUTRAL,
}
PORTUGUESE = {
    "anger": "raiva",
    "anticipation": "antecipação",
    "disgust": "nojo",
    "fear": "medo",
    "joy": "alegria",
    "love": "amor",
    "neutral": "neutro",
    "sadness": "tristeza",
    "surprise": "surpresa",
    "trust": "confiança",
}


def fold(name: str) -> str:
    """A name without case, accents or extra spacing, for matching."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(c for c in letters if not "\u0300" <= c <= "\u036f" and c not in "\ufeff\u200b")
    return unicodedata.normalize("NFC", re.sub(r"[\s_]+", " ", bare).strip())


ENGLISH = {fold(portuguese): english for english, portuguese in PORTUGUESE.items()} | {
    "desgosto": "disgust",
    "neutra": NEUTRAL,
}


def emotion_name(label: str) -> str:
    """The name a label has in the warehouse: folded, and English if it is a known Portuguese one."""
    folded = fold(label)
    return ENGLISH.get(folded, folded)
