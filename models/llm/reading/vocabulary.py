"""The words that stand for labels in an answer, and the filler words that may surround them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....core.labels import ENGLISH, KNOWN_EMOTIONS, NEUTRAL, OTHER_EMOTIONS, normalize_name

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
NO_EMOTION = "\0nothing"
"""The meaning of words such as "none"."""
NOT_OFFERED = "\0foreign"
"""The meaning of an emotion that the prompt did not offer."""
_NO_EMOTION_WORDS = (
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


def normalize(text: str) -> str:
    """Return the text as one line in lower case, without accents, quotes or Markdown."""
    bare = normalize_name(re.sub(r"[*`\"'“”‘’#]", "", text))
    # Portuguese "no texto" means "in the text", and must not be taken for a denial.
    return re.sub(r"\bno texto\b", "do texto", bare)


def is_filler(text: str, extra_filler: Sequence[str] = ()) -> bool:
    """Return whether a normalized text holds only filler words, as "the answer is" does."""
    words = re.findall(r"[^\s,:.!=-]+", text)
    return all(word in _FILLER or word in extra_filler for word in words)


@dataclass(frozen=True)
class Reading:
    """The labels that a whole answer gives. An empty set means that it says "none"."""

    labels: frozenset[str]
    in_prose: bool = False
    """Whether the labels stood inside a sentence."""


class Vocabulary:
    """Maps the words of an answer, in English or Portuguese, to the offered labels.

    Args:
        labels: The labels that the prompt offers.
        members: For each label that is a group of emotions, the emotions in it.

    Attributes:
        names: The label, or `NO_EMOTION`, for each exact name and its translation.
        words: Like `names`, plus synonyms, plus `NOT_OFFERED` for all other known emotions.
        word_pattern: Matches any key of `words`, the longest first.
    """

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(labels)
        label_of = {NEUTRAL: NO_EMOTION}
        label_of |= {member: group for group, emotions in members.items() for member in emotions}
        label_of |= {label: label for label in labels}

        self.names = dict.fromkeys(_NO_EMOTION_WORDS, NO_EMOTION)
        self.names |= {word: label_of[name] for word, name in ENGLISH.items() if name in label_of}
        self.names |= {normalize(name): label for name, label in label_of.items()}

        synonyms = {word: name for name, words in SYNONYMS.items() for word in words.split()}
        synonyms |= {word: synonyms[name] for word, name in ENGLISH.items() if name in synonyms}
        self.words = dict.fromkeys(
            [*KNOWN_EMOTIONS, *OTHER_EMOTIONS, *ENGLISH, *synonyms], NOT_OFFERED
        )
        self.words |= {word: label_of[name] for word, name in synonyms.items() if name in label_of}
        self.words |= self.names

        alternatives = "|".join(map(re.escape, sorted(self.words, key=len, reverse=True)))
        self.word_pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)")

    def labels_for(self, words: Sequence[str]) -> frozenset[str] | None:
        """Return the labels that a list of words means.

        Returns None if a word is unknown, or if "none" is listed beside an emotion.
        """
        meanings = {self.words.get(word) for word in words}
        says_none = any(word in _NO_EMOTION_WORDS for word in words)
        if None in meanings or (says_none and len(meanings) > 1):
            return None
        return frozenset(meaning for meaning in meanings if meaning and meaning != NO_EMOTION)

    def mentioned_labels(self, line: str) -> set[str]:
        """Return the labels whose exact names occur anywhere in a line."""
        meanings = {self.names.get(word) for word in self.word_pattern.findall(line)}
        return {label for label in meanings if label and label != NO_EMOTION}
