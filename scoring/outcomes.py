"""A detector's decisions beside the gold labels, and the counts that all metrics come from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..core.corpus import ABSENT, NOT_ANNOTATED, PRESENT

TP, FP, FN, TN, HITS = range(5)


class Counts(NamedTuple):
    """The last axis of each is the emotion. Any axes before it are resamples."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray
    hits: np.ndarray
    """Texts with the emotion in which it is the top choice."""


@dataclass(frozen=True)
class Outcomes:
    """A row a labelled text, and a column an emotion of the corpus."""

    emotions: tuple[str, ...]
    gold: np.ndarray
    predicted: np.ndarray
    """False throughout for an emotion that the detector cannot name. For a detector that guesses,
    its chance of predicting the emotion, so that its counts are the expected ones."""
    top_choice: np.ndarray | None = None
    """For a single-label corpus, each emotion's share in the detector's one choice."""
    unnamed: frozenset[str] = frozenset()

    @property
    def named(self) -> tuple[str, ...]:
        """The emotions that the detector names and that some text is annotated for."""
        annotated = (self.gold != NOT_ANNOTATED).any(axis=0)
        return tuple(
            emotion
            for emotion, known in zip(self.emotions, annotated, strict=True)
            if known and emotion not in self.unnamed
        )

    @property
    def guesses(self) -> bool:
        return self.predicted.dtype != bool

    def subset(self, rows: np.ndarray) -> "Outcomes":
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def on(self, emotions: Sequence[str]) -> "Outcomes":
        columns = [self.emotions.index(emotion) for emotion in emotions]
        arrays = {k: v[:, columns] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, emotions=tuple(emotions), **arrays)

    def cells(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What each text adds to the counts, with the shape (text, cell, emotion)."""
        present, absent = self.gold[rows] == PRESENT, self.gold[rows] == ABSENT
        yes = self.predicted[rows].astype(np.float32)
        top = yes if self.top_choice is None else self.top_choice[rows]
        no = 1 - yes
        return np.stack([present * yes, absent * yes, present * no, absent * no, present * top], 1)

    def totals(self) -> np.ndarray:
        """The counts over all texts, with the shape (cell, emotion)."""
        blocks = (slice(at, at + 50_000) for at in range(0, len(self.gold) + 1, 50_000))
        return np.sum([self.cells(block).sum(axis=0, dtype=float) for block in blocks], axis=0)


def top_choices(scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The predicted emotion with the highest score. Tied ones share the choice equally, which is
    what drawing lots gives on average, so neither their order nor their names decide."""
    candidates = np.where(predicted, scores, -np.inf)
    best = predicted & (candidates == candidates.max(axis=1, keepdims=True))
    return (best / np.maximum(best.sum(axis=1, keepdims=True), 1)).astype(np.float32)


def confusion(outcomes: Outcomes) -> dict[tuple[str, str | None], float]:
    """Texts by gold label and top choice, which is None where no emotion was predicted."""
    assert outcomes.top_choice is not None
    choices: Sequence[str | None] = [*outcomes.emotions, None]
    shares = np.column_stack([outcomes.top_choice, ~outcomes.top_choice.any(axis=1)])
    return {
        (gold, choice): texts
        for gold, present in zip(outcomes.emotions, outcomes.gold.T == PRESENT, strict=True)
        for choice, texts in zip(choices, shares[present].sum(0, float).tolist(), strict=True)
        if texts
    }
