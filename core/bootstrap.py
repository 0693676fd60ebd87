"""The paired bootstrap over texts.

The resamples depend on the number of texts alone. Any two detectors scored on the same texts in
the same order therefore meet the same resamples, even in different runs, and can be paired later.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .corpus import ABSENT, PRESENT

RESAMPLES = 2000
SEED = 0
_BLOCK = 4096


@dataclass(frozen=True)
class Outcomes:
    """One detector's results: a row a text and a column an emotion."""

    emotions: tuple[str, ...]
    gold: np.ndarray
    predicted: np.ndarray
    top_choice: np.ndarray | None = None
    """For a single-label corpus, the one emotion that counts for top-1 accuracy, if any."""
    chances: np.ndarray | None = None
    """For a detector that guesses, its chance of predicting each emotion."""

    def indicators(self, rows: slice) -> np.ndarray:
        present, absent = self.gold[rows] == PRESENT, self.gold[rows] == ABSENT
        predicted = self.predicted[rows]
        hit = present & (predicted if self.top_choice is None else self.top_choice[rows])
        cells = [present & predicted, absent & predicted, present & ~predicted, absent & ~predicted]
        return np.hstack([*cells, hit]).astype(np.float32)


@dataclass(frozen=True)
class Resamples:
    """Counts with the shape (resample, cell, emotion). Cells: tp, fp, fn, tn, top-1 hits."""

    emotions: tuple[str, ...]
    counts: np.ndarray

    def on(self, emotions: Sequence[str]) -> np.ndarray:
        return self.counts[..., [self.emotions.index(emotion) for emotion in emotions]]


def resample(detectors: Sequence[Outcomes]) -> list[Resamples]:
    """Resamples the texts, which all the given detectors must share.

    Row 0 of each result holds the plain counts; the RESAMPLES rows after it hold the resampled.
    """
    texts = len(detectors[0].gold)
    # Both streams are frozen, so stored resamples pair with those of any later numpy.
    random, bits = np.random.RandomState(SEED), np.random.PCG64(SEED)
    starts = np.arange(0, texts, _BLOCK)
    sizes = np.minimum(_BLOCK, texts - starts)
    # Drawing how many texts come from each block first keeps the work in cache and linear in size.
    draws_by_block = random.multinomial(texts, sizes / texts, size=RESAMPLES).T
    widths = [5 * len(outcomes.emotions) for outcomes in detectors]
    totals = np.zeros((RESAMPLES + 1, sum(widths)))
    for start, size, draws in zip(starts, sizes, draws_by_block, strict=True):
        weights = np.ones((RESAMPLES + 1, size), np.float32)
        for row, count in enumerate(draws, start=1):
            # Scaling 32 random bits is four times as fast as randint, at a bias of one in a million.
            drawn = bits.random_raw(count // 2 + 1).view(np.uint32)[:count] * size >> 32
            weights[row] = np.bincount(drawn, minlength=size)
        block = slice(start, start + size)
        totals += weights @ np.hstack([outcomes.indicators(block) for outcomes in detectors])
    parts = np.split(totals, np.cumsum(widths)[:-1], axis=1)
    return [
        Resamples(outcomes.emotions, _guessed(outcomes, part.reshape(RESAMPLES + 1, 5, -1)))
        for outcomes, part in zip(detectors, parts, strict=True)
    ]


def _guessed(outcomes: Outcomes, counts: np.ndarray) -> np.ndarray:
    """A guessing detector guesses anew in each resample; its plain counts are the expected ones."""
    if outcomes.chances is None:
        return counts
    random = np.random.RandomState(SEED + 1)
    cells = []
    for label, total in (
        (PRESENT, counts[:, 0] + counts[:, 2]),
        (ABSENT, counts[:, 1] + counts[:, 3]),
    ):
        rows = outcomes.gold == label
        chance = (outcomes.chances * rows).sum(axis=0, dtype=float) / np.maximum(
            rows.sum(axis=0), 1
        )
        guessed = random.binomial(total.astype(np.int64), chance).astype(float)
        guessed[0] = total[0] * chance
        cells.append((guessed, total - guessed))
    (tp, fn), (fp, tn) = cells
    return np.stack([tp, fp, fn, tn, tp], axis=1)
