"""EmoAtlas 0.1.6's bag-of-words rules, batched, with an exact null in place of its sampling."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...core.corpus import DetectionTask
from ...core.detections import Detections
from ...core.labels import PLUTCHIK
from ...workspace.side_processes import serve
from .. import spacy_pipelines
from ..base import Context, Detector, DetectorSpec, TrainingCorpora
from ..spacy_batches import BATCH_SIZE, ParallelBatches
from . import nrc

_QUOTES = str.maketrans("’\t\n", "'  ", '"”“«»')
_MAX_WORDS_WITHOUT_TEST = 5
_SCORE_WITHOUT_TEST = 2.0
"""Just above the usual threshold of 1.96."""


class EmoAtlasSpec(DetectorSpec):
    """EmoAtlas: an emotion is present if a text has more of its words than chance would give."""

    batch_size: int = 2000
    training_corpora: TrainingCorpora = ()
    z_threshold: float = 1.96

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return Plutchik's eight emotions, whatever the task."""
        return PLUTCHIK

    def own_terms(self) -> list[str]:
        """Add the NRC lexicon's terms."""
        return [*super().own_terms(), nrc.TERMS]

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the hash of the lexicon's release, and the identity of the spaCy pipeline."""
        nrc.emotion_words(task.language)  # Raises if the language has no lexicon.
        return {"lexicon": nrc.SHA256, "spacy": spacy_pipelines.describe(task.language)}

    def load(self, context: Context) -> Detector:
        """Return the detector for the task's language."""
        return EmoAtlas(context.task.language, self.z_threshold)


def clean(text: str) -> str:
    """Normalise a text as EmoAtlas does: lower case, single spaces, no quotes or <U+...> codes."""
    lowered = re.sub(" +", " ", text.translate(_QUOTES)).lower()
    return re.sub(r"<u\+[0-9a-z]+>", "", lowered).strip()


class NullModel:
    """The null hypothesis that a text's emotion words are drawn from the lexicon at random."""

    def __init__(self, language: str) -> None:
        self.lexicon = nrc.emotion_words(language)
        self.base_rates = self.counts(self.lexicon) / len(self.lexicon)

    def counts(self, words: Iterable[str]) -> np.ndarray:
        """Count how many of these lexicon words carry each of Plutchik's emotions."""
        emotions = [emotion for word in words for emotion in set(self.lexicon[word])]
        return np.array([emotions.count(emotion) for emotion in PLUTCHIK])

    def z_scores(self, lemmas: Iterable[str]) -> np.ndarray:
        """Return each emotion's binomial z-score among the distinct emotion words.

        With few words EmoAtlas makes no test: an emotion scores 2 if two words carry it, or the
        only word does, and else 0.
        """
        words = {lemma for lemma in lemmas if self.lexicon.get(lemma)}
        counts = self.counts(words)
        if len(words) <= _MAX_WORDS_WITHOUT_TEST:
            needed = 1 if len(words) == 1 else 2
            return _SCORE_WITHOUT_TEST * (counts >= needed)
        expected = len(words) * self.base_rates
        return (counts - expected) / np.sqrt(expected * (1 - self.base_rates))


class EmoAtlas:
    """A detector that lemmatises with spaCy, on several cores for many texts, and tests the counts."""

    def __init__(self, language: str, z_threshold: float = 1.96) -> None:
        self.language = language
        self.z_threshold = z_threshold
        self.null = NullModel(language)
        self.emojis = nrc.emoji_names() if language == "en" else {}
        self.idioms = nrc.idiom_tokens(language)
        longest_first = sorted(self.idioms, key=len, reverse=True)
        never_matches = "(?!)"
        self.idiom_pattern = re.compile("|".join(map(re.escape, longest_first)) or never_matches)
        self.nlp = spacy_pipelines.load(language, exclude=("parser", "ner", "senter"))
        # A trained lemmatizer needs no tags, unlike one that works by rules.
        if type(self.nlp.get_pipe("lemmatizer")).__name__ == "EditTreeLemmatizer":
            self.nlp.select_pipes(enable=["tok2vec", "lemmatizer"])
        self.batches = ParallelBatches(self.nlp, [__name__, language])

    def emotion_words(self, texts: Sequence[str]) -> list[list[str]]:
        """Return each text's distinct lemmas that are in the lexicon."""
        documents = self.nlp.pipe(map(self._prepare, texts), batch_size=BATCH_SIZE)
        return [
            sorted({token.lemma_ for token in document} & self.null.lexicon.keys())
            for document in documents
        ]

    def _prepare(self, text: str) -> str:
        """Spell out a text's emojis, clean it, and replace each idiom by its single token."""
        cleaned = clean(text.translate(self.emojis))
        return self.idiom_pattern.sub(lambda match: self.idioms[match[0]], cleaned)

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return z-scores as scores, with the words behind each emotion as evidence."""
        words_by_text: list[list[str]] = self.batches.map(self.emotion_words, texts)
        scores = np.array([self.null.z_scores(words) for words in words_by_text])
        idiom_of_token = {token: idiom for idiom, token in self.idioms.items()}
        evidence = []
        for words in words_by_text:
            by_emotion: dict[str, list[str]] = {}
            for word in words:
                for emotion in self.null.lexicon[word]:
                    by_emotion.setdefault(emotion, []).append(idiom_of_token.get(word, word))
            evidence.append(by_emotion)
        return Detections(scores, scores > self.z_threshold, evidence=evidence)


if __name__ == "__main__":  # A side process runs this module.
    serve(lambda: EmoAtlas(sys.argv[1]).emotion_words)
