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
_MAX_CACHED_TOKENS = 200_000


class LexiconSpec(DetectorSpec):
    """A word list with negation handling: the NRC lexicon, or the user's own."""

    implementation: ClassVar[int] = 2

    batch_size: int = 20_000
    training_corpora: TrainingCorpora = ()
    lexicon: Path | None = None
    """A YAML or JSON file that lists each emotion's words. The default is the NRC lexicon."""
    negation_window: NonNegativeInt = 3
    """How many tokens after a negation are ignored, within its clause."""
    threshold: float = 0.0
    """An emotion is present above this score, so by default any one of its words is enough."""

    def locations(self) -> set[str]:
        """Return `lexicon`, which is a path."""
        return {"lexicon"}

    def entries(self, language: str) -> dict[str, list[str]]:
        """Return the emotions of each word or phrase of the lexicon."""
        if self.lexicon:
            return _read_lexicon(self.lexicon)
        idioms = {token: idiom for idiom, token in nrc.idiom_tokens(language).items()}
        words = nrc.emotion_words(language)
        return {idioms.get(word, word): emotions for word, emotions in words.items()}

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return the emotions that the lexicon lists. NRC's are Plutchik's eight."""
        if not self.lexicon:
            return PLUTCHIK
        return tuple(sorted(set().union(*self.entries(task.language).values())))

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the lexicon's hash, and the versions of the lemmatizer and the emoji names."""
        packages = {name: version(name) for name in ("simplemma", "emoji")}
        return {"lexicon": digest(self.entries(task.language))} | packages

    def own_terms(self) -> list[str]:
        """Add the NRC lexicon's terms, unless the word list is the user's own."""
        return super().own_terms() + ([] if self.lexicon else [nrc.TERMS])

    def reveals(self) -> list[str]:
        """Say that an export holds the user's own lexicon, if there is one."""
        return ["It holds the exporter's word list, with any comments."] if self.lexicon else []

    def load(self, context: Context) -> Detector:
        """Return the detector for the task's language."""
        return Lexicon(self, context.task)


def _read_lexicon(path: Path) -> dict[str, list[str]]:
    """Read a file of each emotion's words, and return each word's emotions."""
    # Without types, "null" stays a word.
    words_by_emotion = read_yaml(path, typed=False, max_bytes=_MAX_LEXICON_BYTES)
    if (
        not words_by_emotion
        or not isinstance(words_by_emotion, dict)
        or not all(map(_is_word_list, words_by_emotion.values()))
    ):
        raise UserError(f"{path} must list each emotion's words, as in 'joy: [feliz, alegre]'.")
    entries: dict[str, list[str]] = {}
    for emotion, words in words_by_emotion.items():
        for word in words:
            entries.setdefault(word, []).append(emotion_name(emotion))
    return entries


def _is_word_list(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(word, str) for word in value)


def _lemmatizer() -> "Lemmatizer":
    """Return a lemmatizer that caches its dictionaries as tries, as each takes a second to read."""
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy
    from simplemma.strategies.dictionaries import TrieDictionaryFactory

    strategy = DefaultStrategy(dictionary_factory=TrieDictionaryFactory())
    return Lemmatizer(lemmatization_strategy=strategy)


class Lexicon:
    """A detector that finds a lexicon's entries in a text, by their form or their lemma."""

    def __init__(self, spec: LexiconSpec, task: DetectionTask) -> None:
        self.spec = spec
        self.language = task.language
        self.emotions = spec.emotions(task)
        self.negations = negating_words(task.language)
        self.lemmatizer = _lemmatizer()
        self.words: dict[str, Sequence[str]] = {}
        """The emotions of each entry, under its tokens joined by spaces."""
        self.phrases: dict[str, list[list[str]]] = {}
        """The entries of several tokens, under their first token, and longest first."""
        for entry, emotions in spec.entries(task.language).items():
            tokens = _tokenize(entry)
            if tokens:
                key = " ".join(tokens)
                self.words[key] = sorted({*emotions, *self.words.get(key, ())})
            if len(tokens) > 1:
                self.phrases.setdefault(tokens[0], []).append(tokens)
        for phrases in self.phrases.values():
            phrases.sort(key=len, reverse=True)
        self.look_up = lru_cache(maxsize=_MAX_CACHED_TOKENS)(self._look_up)
        # The lemmas and the emojis load on first use, which must not count as detecting time.
        self.matches("zzz 🙂")

    def _look_up(self, token: str) -> tuple[str, Sequence[str]]:
        """Return the lexicon entry that a token stands for, and its emotions."""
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
        """Return the entries that the text holds and does not negate, with their emotions."""
        tokens = _tokenize(text)
        matches = {}
        last_negated = -1
        phrase_end = -1
        for position, token in enumerate(tokens):
            if position < phrase_end:
                continue
            for phrase in self.phrases.get(token, ()):
                if tokens[position : position + len(phrase)] == phrase:
                    token = " ".join(phrase)
                    phrase_end = position + len(phrase)
                    break
            if token in self.negations:
                last_negated = position + self.spec.negation_window
            elif token in _CLAUSE_ENDS:
                last_negated = -1
            else:
                entry, emotions = self.look_up(token)
                # A negation does not reach emojis.
                if emotions and (position > last_negated or not token[0].isalpha()):
                    matches[entry] = emotions
        return matches

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score each emotion as w / (1 + w), where w is the weighted count of its entries."""
        rows = []
        evidence = []
        for text in texts:
            weight_by_emotion = dict.fromkeys(self.emotions, 0.0)
            words_by_emotion = {}
            for entry, emotions in self.matches(text).items():
                for emotion in emotions:
                    # A word that is listed under many emotions says less about each.
                    weight_by_emotion[emotion] += len(emotions) ** -0.5
                    words_by_emotion.setdefault(emotion, []).append(entry)
            rows.append(list(weight_by_emotion.values()))
            evidence.append(words_by_emotion)
        weights = np.array(rows)
        scores = weights / (1 + weights)
        return Detections(scores, scores > self.spec.threshold, evidence=evidence)


def _tokenize(text: str) -> list[str]:
    """Split a text into lower-case words, links, mentions, emojis and marks. n't is its own token."""
    plain = _EMOJI_STYLE.sub("", _APOSTROPHE.sub("'", text.lower()))
    return _TOKEN.findall(_BROKEN_CONTRACTION.sub("n't", plain))
