"""A detector's decisions beside the gold labels, and the counts that all metrics come from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.chunked import blocks
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT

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
    kinds: np.ndarray | None = None
    """Each text's row in `predicted` and `top_choice`, if texts share rows there to save memory."""

    @property
    def named(self) -> tuple[str, ...]:
        """The emotions that the detector names and that some text is annotated for."""
        annotated = self.gold.max(axis=0, initial=NOT_ANNOTATED) != NOT_ANNOTATED
        return tuple(
            emotion
            for emotion, known in zip(self.emotions, annotated, strict=True)
            if known and emotion not in self.unnamed
        )

    @property
    def guesses(self) -> bool:
        return self.predicted.dtype != bool

    def subset(self, rows: np.ndarray) -> "Outcomes":
        if self.kinds is not None:
            return replace(self, gold=self.gold[rows], kinds=self.kinds[rows])
        arrays = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **arrays)

    def on(self, emotions: Sequence[str]) -> "Outcomes":
        if tuple(emotions) == self.emotions:
            return self
        columns = [self.emotions.index(emotion) for emotion in emotions]
        arrays = {k: v[:, columns] for k, v in vars(self).items() if getattr(v, "ndim", 0) == 2}
        return replace(self, emotions=tuple(emotions), **arrays)

    def decided(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """For these texts, what is predicted and the top choice. Without one, each prediction is."""
        own = rows if self.kinds is None else self.kinds[rows]
        predicted = self.predicted[own]
        return predicted, predicted if self.top_choice is None else self.top_choice[own]

    def cells(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What each text adds to the counts, with the shape (text, cell, emotion)."""
        present, absent = self.gold[rows] == PRESENT, self.gold[rows] == ABSENT
        predicted, top = self.decided(rows)
        yes = predicted.astype(np.float32)
        no = 1 - yes
        return np.stack([present * yes, absent * yes, present * no, absent * no, present * top], 1)

    def totals(self) -> np.ndarray:
        """The counts over all texts, with the shape (cell, emotion)."""
        parts = (self.cells(rows).sum(axis=0, dtype=float) for rows in blocks(len(self.gold)))
        return np.sum(list(parts), axis=0)


def top_choices(scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The predicted emotion with the highest score. Tied ones share the choice equally, which is
    what drawing lots gives on average, so neither their order nor their names decide.
    """
    candidates = np.where(predicted, scores, -np.inf)
    best = predicted & (candidates == candidates.max(axis=1, keepdims=True))
    return (best / np.maximum(best.sum(axis=1, keepdims=True), 1)).astype(np.float32)


def confusion(outcomes: Outcomes) -> dict[tuple[str, str | None], float]:
    """Texts by gold label and top choice, which is None where no emotion was predicted."""
    assert outcomes.top_choice is not None
    choices: Sequence[str | None] = [*outcomes.emotions, None]
    counts = np.zeros((len(outcomes.emotions), len(choices)))
    for rows in blocks(len(outcomes.gold)):
        _, top = outcomes.decided(rows)
        shares = np.column_stack([top, ~top.any(axis=1)])
        counts += [shares[present].sum(0, float) for present in outcomes.gold[rows].T == PRESENT]
    return {
        (gold, choice): texts
        for gold, row in zip(outcomes.emotions, counts.tolist(), strict=True)
        for choice, texts in zip(choices, row, strict=True)
        if texts
    }
