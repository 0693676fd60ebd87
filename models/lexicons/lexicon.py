"""A lexicon detector with word boundaries, negation, emojis and a graded score."""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import NonNegativeInt

from ...core.corpus import DetectionTask
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.labels import PLUTCHIK, emotion_name
from ...core.yaml_text import read_yaml
from ..base import Context, Detector, DetectorSpec, TrainingCorpora
from . import nrc
from .emojis import emoji_emotions
from .negation import CONTRASTS, negating_words

if TYPE_CHECKING:
    from simplemma import Lemmatizer

_TOKEN = re.compile(r"https?://\S+|@\w+|n't|\w+?(?=n't)|\w+|[^\w\s](?:\u200d[^\w\s])*")
_APOSTROPHE = re.compile("[’‘´`ʼ′]")
_BROKEN_CONTRACTION = re.compile(r"n(?:' | '| )t(?![\w-])")
_EMOJI_STYLE = re.compile("[\ufe0f\U0001f3fb-\U0001f3ff]")  # Colour and skin tone.
_CLAUSE_ENDS = frozenset(".,;:!?()…") | CONTRASTS
_MAX_LEXICON_BYTES = 16 * 2**20


class LexiconSpec(DetectorSpec):
    implementation: ClassVar[int] = 2

    batch_size: int = 20_000
    training_corpora: TrainingCorpora = ()
    lexicon: Path | None = None
    """A YAML or JSON file that lists each emotion's words. The default is the NRC lexicon."""
    negation_window: NonNegativeInt = 3
    threshold: float = 0.0
    """An emotion is present above this score, so by default any one of its words is enough."""

    def locations(self) -> set[str]:
        return {"lexicon"}

    def entries(self, language: str) -> dict[str, list[str]]:
        if self.lexicon:
            return _read_lexicon(self.lexicon)
        spelled = {token: idiom for idiom, token in nrc.idiom_tokens(language).items()}
        return {spelled.get(w, w): emotions for w, emotions in nrc.emotion_words(language).items()}

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        if not self.lexicon:
            return PLUTCHIK
        return tuple(sorted({e for names in self.entries(task.language).values() for e in names}))

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        packages = {name: version(name) for name in ("simplemma", "emoji")}
        return {"lexicon": digest(self.entries(task.language))} | packages

    def reveals(self) -> list[str]:
        return ["It holds the exporter's word list, with any comments."] * bool(self.lexicon)

    def load(self, context: Context) -> Detector:
        return Lexicon(self, context.task)


def _read_lexicon(path: Path) -> dict[str, list[str]]:
    listed = read_yaml(path, typed=False, max_bytes=_MAX_LEXICON_BYTES)  # "null" stays a word
    if (
        not listed
        or not isinstance(listed, dict)
        or not all(isinstance(words, list) for words in listed.values())
        or not all(isinstance(word, str) for words in listed.values() for word in words)
    ):
        raise UserError(f"{path} must list each emotion's words, as in 'joy: [feliz, alegre]'.")
    entries: dict[str, list[str]] = {}
    for emotion, words in listed.items():
        for word in words:
            entries.setdefault(word, []).append(emotion_name(emotion))
    return entries


def _lemmatizer() -> "Lemmatizer":
    """Its dictionaries are cached on disk as tries. As shipped, each takes up to a second to read."""
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    strategy = DefaultStrategy(dictionary_factory=TrieDictionaryFactory())
    return Lemmatizer(lemmatization_strategy=strategy)


class Lexicon:
    def __init__(self, spec: LexiconSpec, task: DetectionTask) -> None:
        self.spec, self.language = spec, task.language
        self.emotions = spec.emotions(task)
        self.negations = negating_words(task.language)
        self.lemmatizer = _lemmatizer()
        self.words: dict[str, Sequence[str]] = {}
        self.phrases: dict[str, list[list[str]]] = {}
        for entry, emotions in spec.entries(task.language).items():
            if tokens := _tokens(entry):
                self.words[" ".join(tokens)] = sorted(
                    {*emotions, *self.words.get(" ".join(tokens), ())}
                )
            if len(tokens) > 1:
                self.phrases.setdefault(tokens[0], []).append(tokens)
        for phrases in self.phrases.values():
            phrases.sort(key=len, reverse=True)
        self.look_up = lru_cache(maxsize=200_000)(self._look_up)
        # Both dictionaries load on first use, which must not count as time spent detecting.
        self.matches("zzz 🙂")

    def _look_up(self, token: str) -> tuple[str, Sequence[str]]:
        """The lexicon entry that a token stands for, and its emotions."""
        if token in self.words:
            return token, self.words[token]
        if not token.isalpha():
            return token, () if self.spec.lexicon else emoji_emotions(token)
        try:
            lemma = self.lemmatizer.lemmatize(token, self.language).lower()
        except ValueError:  # A user's lexicon may be in a language that has no lemmatizer.
            return token, ()
        return lemma, self.words.get(lemma, ())

    def matches(self, text: str) -> dict[str, Sequence[str]]:
        """The entries that the text holds and does not negate, with their emotions."""
        tokens, found = _tokens(text), {}
        negated_until = skip_until = -1
        for at, token in enumerate(tokens):
            if at < skip_until:
                continue
            for phrase in self.phrases.get(token, ()):
                if tokens[at : at + len(phrase)] == phrase:
                    token, skip_until = " ".join(phrase), at + len(phrase)
                    break
            if token in self.negations:
                negated_until = at + self.spec.negation_window
            elif token in _CLAUSE_ENDS:
                negated_until = -1
            else:
                entry, emotions = self.look_up(token)
                if emotions and (at > negated_until or not token[0].isalpha()):
                    found[entry] = emotions
        return found

    def detect(self, texts: Sequence[str]) -> Detections:
        weights, evidence = [], []
        for text in texts:
            weight, words = dict.fromkeys(self.emotions, 0.0), {}
            for entry, emotions in self.matches(text).items():
                for emotion in emotions:
                    # A word that is listed under many emotions says less about each.
                    weight[emotion] += len(emotions) ** -0.5
                    words.setdefault(emotion, []).append(entry)
            weights.append(list(weight.values()))
            evidence.append(words)
        scores = np.array(weights) / (1 + np.array(weights))
        return Detections(scores, scores > self.spec.threshold, evidence=evidence)


def _tokens(text: str) -> list[str]:
    plain = _EMOJI_STYLE.sub("", _APOSTROPHE.sub("'", text.lower()))
    return _TOKEN.findall(_BROKEN_CONTRACTION.sub("n't", plain))
