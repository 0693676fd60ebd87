"""Emotion names, in English and Portuguese."""

import re
import unicodedata
from typing import Literal

NEUTRAL = "neutral"
PLUTCHIK = ("anger", "anticipation", "disgust", "fear", "joy", "sadness", "surprise", "trust")
PORTUGUESE = {
    "admiration": "admiração",
    "amusement": "diversão",
    "anger": "raiva",
    "annoyance": "aborrecimento",
    "anticipation": "antecipação",
    "approval": "aprovação",
    "caring": "cuidado",
    "confusion": "confusão",
    "curiosity": "curiosidade",
    "desire": "desejo",
    "disappointment": "decepção",
    "disapproval": "desaprovação",
    "disgust": "nojo",
    "embarrassment": "constrangimento",
    "excitement": "entusiasmo",
    "fear": "medo",
    "gratitude": "gratidão",
    "grief": "luto",
    "joy": "alegria",
    "love": "amor",
    "negative": "negativo",
    "nervousness": "nervosismo",
    "neutral": "neutro",
    "optimism": "otimismo",
    "positive": "positivo",
    "pride": "orgulho",
    "realization": "percepção",
    "relief": "alívio",
    "remorse": "remorso",
    "sadness": "tristeza",
    "surprise": "surpresa",
    "trust": "confiança",
}
"""The Portuguese name of each English label."""
KNOWN_EMOTIONS = frozenset(PORTUGUESE) - {"positive", "negative"}
"""Plutchik's eight, the 27 of GoEmotions, and neutral. Other labels must be declared."""
OTHER_EMOTIONS = frozenset(
    """
    anxiety awe boredom compassion contempt despair empathy enthusiasm envy frustration guilt
    happiness hate hope hopelessness jealousy loneliness nostalgia pessimism rage regret shame worry
    angustia ansiedade ciume compaixao culpa desespero desprezo empatia esperanca felicidade
    frustracao indignacao inveja odio pessimismo preocupacao saudade solidao tedio vergonha
    """.split()  # noqa: SIM905
)
"""More normalised names that mark a 0/1 column as an emotion. They are never translated."""
LabelOrigin = Literal["human", "model", "unstated"]
PRESENT, ABSENT, NOT_ANNOTATED = 1, 0, -1
"""The values of a gold label."""
_ACCENT_OR_ZERO_WIDTH = re.compile("[\u0300-\u036f\ufeff\u200b]")


def normalize_name(name: str) -> str:
    """Return a name without case, accents, underscores or extra spaces, for matching."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    bare = _ACCENT_OR_ZERO_WIDTH.sub("", decomposed)
    return unicodedata.normalize("NFC", re.sub(r"[\s_]+", " ", bare).strip())


ENGLISH = {normalize_name(portuguese): english for english, portuguese in PORTUGUESE.items()} | {
    "desapontamento": "disappointment",
    "desgosto": "disgust",
    "embaraco": "embarrassment",
    "empolgacao": "excitement",
    "excitacao": "excitement",
    "negativa": "negative",
    "neutra": NEUTRAL,
    "positiva": "positive",
    "realizacao": "realization",
    "zelo": "caring",
}
"""The English label of each normalised Portuguese name, with common synonyms."""


def emotion_name(label: str) -> str:
    """Return a label's name in the warehouse: normalised, and in English if it is a known one."""
    name = normalize_name(label)
    return ENGLISH.get(name, name)
