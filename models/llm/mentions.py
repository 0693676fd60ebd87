"""Which labels an answer names, and which of them it denies."""

import re
from collections.abc import Mapping, Sequence

from ...core.labels import ENGLISH, NEUTRAL, fold

SYNONYMS = {
    "anger": "angry rage fury furious annoyance frustration irritation outrage ira odio irritacao",
    "anticipation": "expectation eagerness expectativa",
    "disgust": "disgusted revulsion contempt repulsa aversao",
    "fear": "afraid scared fearful anxiety anxious worry terror nervousness temor ansiedade",
    "joy": "happiness happy joyful hope delight excitement optimism felicidade feliz esperanca",
    "love": "affection loving fondness carinho afeto",
    "sadness": "sad sorrow grief disappointment melancholy triste",
    "surprise": "surprised astonishment amazement shock espanto surpreso",
    "trust": "confidence faith",
    "positive": "positivo positiva",
    "negative": "negativo negativa",
    NEUTRAL: "none nenhuma nenhum",
}
_DENIAL = (
    r"\b(?:no|not|never|neither|nor|without|cannot|nao|nem|sem|nunca|nenhuma?|\w+n['’]t"
    r"|rather than|instead of|absence of|lack of|lacks|ausencia de|em vez de)\b"
)
_CLAUSE_END = (
    r"[.;:!?\n(]|\b(?:but|just|only|mas|apenas|so)\b"
    # A comma ends a denial, except in a list such as "no anger, fear or joy".
    r"|,(?!(?: *\w+ *,)* *(?:\w+ +)?(?:or|nor|ou|nem)\b)"
)
_DENIED_AFTER = re.compile(
    r"""["'*]* *(?:[:=-] *["']?(?:no|false|0(?![.,]?0*[1-9])|none|null|absent|nao|ausente|not)\b"""
    r"|\(?(?:is |are |esta )?(?:absent|ausente)|(?:is|are|was) ?(?:not|n['’]t)\b|nao (?:esta|e|aparece)\b)"
)


class Mentions:
    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        portuguese = {word: name for word, name in ENGLISH.items() if name in labels}
        self.names = portuguese | {fold(label): label for label in labels}
        meant = {member: group for group, emotions in members.items() for member in emotions}
        meant |= {label: label for label in labels}
        near = {word: name for name, words in SYNONYMS.items() for word in words.split()} | ENGLISH
        self.synonyms = meant | {word: meant[name] for word, name in near.items() if name in meant}

    def find(self, text: str, with_synonyms: bool) -> tuple[set[str], set[str]]:
        """The labels that the text affirms, and those that it denies."""
        words = (self.synonyms if with_synonyms else {}) | self.names
        pattern = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
        folded = "\n".join(map(fold, text.splitlines()))
        affirmed, denied = set(), set()
        for match in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", folded):
            ends = [
                end.end() for end in re.finditer(_CLAUSE_END, folded) if end.end() <= match.start()
            ]
            before = folded[max(ends, default=0) : match.start()]
            is_denied = re.search(_DENIAL, before) or _DENIED_AFTER.match(folded, match.end())
            (denied if is_denied else affirmed).add(words[match[0]])
        return affirmed, denied - affirmed
