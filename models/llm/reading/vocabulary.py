"""The words that stand for labels, and the few that may stand around them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....core.labels import ENGLISH, KNOWN, NEUTRAL, OTHER_EMOTIONS, normalize_name

SYNONYMS = {
    "anger": "angry rage fury furious annoyance frustration irritation outrage ira odio irritacao",
    "anticipation": "expectation eagerness expectativa",
    "disgust": "disgusted revulsion contempt repulsa aversao",
    "fear": "afraid scared fearful anxiety anxious worry terror nervousness temor ansiedade",
    "joy": "happiness happy joyful hope delight excitement optimism felicidade feliz esperanca",
    "love": "affection loving fondness carinho afeto",
    "sadness": "sad sorrow grief disappointment melancholy triste",
    "surprise": "surprised astonishment amazement shock espanto surpreso",
    "trust": "faith",
}
NOTHING, FOREIGN = "\0nothing", "\0foreign"
"""What "none" stands for, and an emotion that was not offered."""
_NOTHING_WORDS = (
    *("none", "no emotion", "no emotions", "nenhum", "nenhuma", "nenhuma emocao"),
    *("sem emocao", "sem emocoes"),
)
# None of these can deny, doubt or merely offer a label.
_FILLER = frozenset(
    """
    the a an this that it its text message sentence author writer is are was here in of from for by
    i would say answer final sure certainly okay ok based on given provided following list detected
    main primary dominant predominant overall emotion emotions label labels feeling feelings present
    expressed elicited conveyed evoked identified found expresses elicits conveys evokes shows feels
    number mask bit
    o as os este esse neste nesse pelo do da de texto frase autor e sao esta estao aqui resposta claro
    emocao emocoes sentimento sentimentos principal principais predominante dominante presente
    presentes expressa expressas identificada identificadas detectada detectadas transmite demonstra
    seguintes numero mascara
    """.split()  # noqa: SIM905
)


def plain(text: str) -> str:
    """One line without case, accents, quotes or Markdown."""
    bare = normalize_name(re.sub(r"[*`\"'“”‘’#]", "", text))
    return re.sub(r"\bno texto\b", "do texto", bare)  # The Portuguese for "in the" denies nothing.


def is_filler(text: str, more: Sequence[str] = ()) -> bool:
    words = re.findall(r"[^\s,:.!=-]+", text)
    return all(word in _FILLER or word in more for word in words)


@dataclass(frozen=True)
class Reading:
    labels: frozenset[str]
    in_prose: bool = False


class Vocabulary:
    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(labels)
        meant = {member: group for group, emotions in members.items() for member in emotions}
        meant = {NEUTRAL: NOTHING} | meant | {label: label for label in labels}
        self.names = dict.fromkeys(_NOTHING_WORDS, NOTHING)
        self.names |= {word: meant[name] for word, name in ENGLISH.items() if name in meant}
        self.names |= {plain(name): label for name, label in meant.items()}
        near = {word: name for name, words in SYNONYMS.items() for word in words.split()}
        near |= {word: near[name] for word, name in ENGLISH.items() if name in near}
        self.words = dict.fromkeys([*KNOWN, *OTHER_EMOTIONS, *ENGLISH, *near], FOREIGN)
        self.words |= {word: meant[name] for word, name in near.items() if name in meant}
        self.words |= self.names
        either = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        self.word = re.compile(rf"(?<!\w)(?:{either})(?!\w)")

    def listed(self, words: Sequence[str]) -> frozenset[str] | None:
        """What a list of answers comes to. None if a word is no label, or if they disagree."""
        meanings = {self.words.get(word) for word in words}
        if None in meanings or ({*words} & {*_NOTHING_WORDS} and len(meanings) > 1):
            return None
        return frozenset(meaning for meaning in meanings if meaning and meaning != NOTHING)

    def mentioned(self, line: str) -> set[str]:
        found = {self.names.get(word) for word in self.word.findall(line)}
        return {label for label in found if label and label != NOTHING}
