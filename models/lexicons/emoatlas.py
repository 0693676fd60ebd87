"""EmoAtlas 0.1.6's bag-of-words rules, batched, with an exact null in place of its sampling."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.corpus import DetectionTask
from ...core.detections import Detections
from ...core.labels import PLUTCHIK
from ...workspace.side_processes import SideProcesses, room_for, serve
from .. import spacy_pipelines
from ..base import Context, Detector, DetectorSpec, TrainingCorpora
from . import nrc

_QUOTES = str.maketrans("’\t\n", "'  ", '"”“«»')
_FEW_WORDS = 5
_TEXTS_AT_A_TIME = 64
"""spaCy's batch. It is the same in any process, since another could round otherwise."""
_TEXTS_FOR_MORE_CORES = 2000
"""Fewer would be done long before another process has loaded."""
_BYTES_BESIDE_THE_PIPELINE = 600 * 2**20


class EmoAtlasSpec(DetectorSpec):
    batch_size: int = 2000
    training_corpora: TrainingCorpora = ()
    z_threshold: float = 1.96

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        return PLUTCHIK

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        nrc.emotion_words(task.language)
        return {"lexicon": nrc.SHA256, "spacy": spacy_pipelines.describe(task.language)}

    def load(self, context: Context) -> Detector:
        return EmoAtlas(context.task.language, self.z_threshold)


def clean(text: str) -> str:
    lowered = re.sub(" +", " ", text.translate(_QUOTES)).lower()
    return re.sub(r"<u\+[0-9a-z]+>", "", lowered).strip()


class NullModel:
    """Words drawn from the lexicon at random."""

    def __init__(self, language: str) -> None:
        self.lexicon = nrc.emotion_words(language)
        self.share = self.counts(self.lexicon) / len(self.lexicon)

    def counts(self, words: Iterable[str]) -> np.ndarray:
        emotions = [emotion for word in words for emotion in set(self.lexicon[word])]
        return np.array([emotions.count(emotion) for emotion in PLUTCHIK])

    def z_scores(self, lemmas: Iterable[str]) -> np.ndarray:
        words = {lemma for lemma in lemmas if self.lexicon.get(lemma)}
        counts, total = self.counts(words), len(words)
        if total <= _FEW_WORDS:
            return 2.0 * (counts >= (1 if total == 1 else 2))
        return (counts - total * self.share) / np.sqrt(total * self.share * (1 - self.share))


class EmoAtlas:
    def __init__(self, language: str, z_threshold: float = 1.96) -> None:
        from thinc.api import use_ops
        from threadpoolctl import ThreadpoolController

        self.language, self.z_threshold = language, z_threshold
        self.null = NullModel(language)
        self.emojis = nrc.emoji_names() if language == "en" else {}
        self.idioms = nrc.idiom_tokens(language)
        longest_first = sorted(self.idioms, key=len, reverse=True)
        self.idiom_pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)")
        with use_ops("numpy", use_blis=False):  # BLIS leaves the widest instructions unused.
            self.nlp = spacy_pipelines.load(language, exclude=("parser", "ner", "senter"))
        self.blas = ThreadpoolController()
        # A trained lemmatizer needs no tags, unlike one that works by rules.
        if type(self.nlp.get_pipe("lemmatizer")).__name__ == "EditTreeLemmatizer":
            self.nlp.select_pipes(enable=["tok2vec", "lemmatizer"])
        assert self.nlp.path
        self.pipeline_folder = Path(self.nlp.path).resolve()
        self.texts_seen = 0
        self.side_processes: SideProcesses | None = None

    def use_more_cores(self) -> SideProcesses:
        if not self.side_processes:
            size = sum(path.stat().st_size for path in self.pipeline_folder.rglob("*"))
            self.side_processes = SideProcesses(
                [__name__, self.language],
                {f"AFFECTBENCH_SPACY_{self.language.upper()}": str(self.pipeline_folder)},
                room_for(_BYTES_BESIDE_THE_PIPELINE + size),
            )
        return self.side_processes

    def emotion_words(self, texts: Sequence[str]) -> list[list[str]]:
        cleaned = (clean(text.translate(self.emojis)) for text in texts)
        joined = (self.idiom_pattern.sub(lambda m: self.idioms[m[0]], text) for text in cleaned)
        return [
            sorted({token.lemma_ for token in document} & self.null.lexicon.keys())
            for document in self.nlp.pipe(joined, batch_size=_TEXTS_AT_A_TIME)
        ]

    def _shared_out(self, texts: Sequence[str]) -> list[list[str]]:
        if len(texts) <= _TEXTS_AT_A_TIME:
            return self.emotion_words(texts)
        self.texts_seen += len(texts)
        if not self.side_processes and self.texts_seen < _TEXTS_FOR_MORE_CORES:
            return self.emotion_words(texts)
        starts = range(0, len(texts), _TEXTS_AT_A_TIME)
        parts = [list(texts[at : at + _TEXTS_AT_A_TIME]) for at in starts]
        others = self.use_more_cores()
        try:
            return [words for part in others.map(self.emotion_words, parts) for words in part]
        except BaseException:
            others.end()  # A notebook keeps the traceback, and with it this detector.
            self.side_processes = None
            raise

    def detect(self, texts: Sequence[str]) -> Detections:
        with self.blas.limit(limits=1, user_api="blas"):  # The other cores are for processes.
            words = self._shared_out(texts)
        scores = np.array([self.null.z_scores(found) for found in words])
        spelled = {token: idiom for idiom, token in self.idioms.items()}
        evidence: list[dict[str, list[str]]] = [{} for _ in words]
        for by_emotion, found in zip(evidence, words, strict=True):
            for word in found:
                for emotion in self.null.lexicon[word]:
                    by_emotion.setdefault(emotion, []).append(spelled.get(word, word))
        return Detections(scores, scores > self.z_threshold, evidence=evidence)


if __name__ == "__main__":
    serve(lambda: EmoAtlas(sys.argv[1]).emotion_words)
