"""A detector's decisions beside the gold labels, and the counts that all metrics come from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...core.chunked import chunk_slices
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT

# An array of counts has a "cell" axis, in the order of the fields of `Counts`.
CELLS = 5
TP, FP, FN, TN, HITS = range(CELLS)


class Counts(NamedTuple):
    """The cells of each emotion's confusion matrix, and its top-1 hits.

    The last axis of each array is the emotion. Any axes before it are resamples.
    """

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray
    hits: np.ndarray
    """The texts that have the emotion, and for which it is the detector's top choice."""


@dataclass(frozen=True)
class Outcomes:
    """One detector's predictions and the gold labels, as arrays of the shape (text, emotion)."""

    emotions: tuple[str, ...]
    """All of the corpus's emotions, whether or not the detector can predict them."""
    gold: np.ndarray
    """PRESENT, ABSENT or NOT_ANNOTATED."""
    predicted: np.ndarray
    """Booleans, which are False throughout for an emotion that the detector cannot name. A detector
    that guesses at random has probabilities instead, so that its counts are the expected ones."""
    top_choice: np.ndarray | None = None
    """Each emotion's share in the detector's one choice. None on a multi-label corpus."""
    unpredictable: frozenset[str] = frozenset()
    """The emotions that the detector cannot predict."""
    decision_rows: np.ndarray | None = None
    """Each text's row in `predicted` and `top_choice`, if texts share rows there to save memory."""

    @property
    def predictable(self) -> tuple[str, ...]:
        """The emotions that the detector can predict and that some text is annotated for."""
        annotated = self.gold.max(axis=0, initial=NOT_ANNOTATED) != NOT_ANNOTATED
        return tuple(
            emotion
            for emotion, is_annotated in zip(self.emotions, annotated, strict=True)
            if is_annotated and emotion not in self.unpredictable
        )

    @property
    def guesses(self) -> bool:
        """Whether the detector guesses at random, as the baseline `prior` does."""
        return self.predicted.dtype != bool

    def subset(self, rows: np.ndarray) -> "Outcomes":
        """Return the outcomes of some texts, given as indices or as a mask."""
        if self.decision_rows is not None:
            return replace(self, gold=self.gold[rows], decision_rows=self.decision_rows[rows])
        return replace(
            self,
            gold=self.gold[rows],
            predicted=self.predicted[rows],
            top_choice=None if self.top_choice is None else self.top_choice[rows],
        )

    def select_emotions(self, emotions: Sequence[str]) -> "Outcomes":
        """Return the outcomes of some emotions, in the given order."""
        if tuple(emotions) == self.emotions:
            return self
        columns = [self.emotions.index(emotion) for emotion in emotions]
        return replace(
            self,
            emotions=tuple(emotions),
            gold=self.gold[:, columns],
            predicted=self.predicted[:, columns],
            top_choice=None if self.top_choice is None else self.top_choice[:, columns],
        )

    def decisions(self, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions and the top choices of some texts.

        On a multi-label corpus, every predicted emotion counts as a top choice.
        """
        if self.decision_rows is not None:
            rows = self.decision_rows[rows]
        predicted = self.predicted[rows]
        top_choice = predicted if self.top_choice is None else self.top_choice[rows]
        return predicted, top_choice

    def counts_per_text(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return what each text adds to the counts, with the shape (text, cell, emotion)."""
        present = self.gold[rows] == PRESENT
        absent = self.gold[rows] == ABSENT
        predicted, top_choice = self.decisions(rows)
        yes = predicted.astype(np.float32)
        no = 1 - yes
        counts = Counts(
            tp=present * yes,
            fp=absent * yes,
            fn=present * no,
            tn=absent * no,
            hits=present * top_choice,
        )
        return np.stack(counts, axis=1)

    def totals(self) -> np.ndarray:
        """Return the counts over all texts, with the shape (cell, emotion)."""
        block_totals = [
            self.counts_per_text(rows).sum(axis=0, dtype=float)
            for rows in chunk_slices(len(self.gold))
        ]
        return np.sum(block_totals, axis=0)


def top_choices(scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Mark each text's predicted emotion with the highest score, in the shape (text, emotion).

    Tied emotions share the choice equally. That is the expected result of breaking ties at random,
    so neither their order nor their names decide. A text with no prediction gets a row of zeros.
    """
    candidates = np.where(predicted, scores, -np.inf)
    is_best = predicted & (candidates == candidates.max(axis=1, keepdims=True))
    tied = np.maximum(is_best.sum(axis=1, keepdims=True), 1)
    return (is_best / tied).astype(np.float32)


def confusion(outcomes: Outcomes) -> dict[tuple[str, str | None], float]:
    """Count the texts of a single-label corpus by gold label and top choice.

    The choice is None where no emotion was predicted. Pairs without texts are left out.
    """
    assert outcomes.top_choice is not None
    choices: Sequence[str | None] = [*outcomes.emotions, None]
    counts = np.zeros((len(outcomes.emotions), len(choices)))
    for rows in chunk_slices(len(outcomes.gold)):
        _, top_choice = outcomes.decisions(rows)
        shares = np.column_stack([top_choice, ~top_choice.any(axis=1)])
        texts_by_label = outcomes.gold[rows].T == PRESENT
        counts += [shares[texts].sum(axis=0, dtype=float) for texts in texts_by_label]
    return {
        (gold, choice): texts
        for gold, row in zip(outcomes.emotions, counts.tolist(), strict=True)
        for choice, texts in zip(choices, row, strict=True)
        if texts
    }
