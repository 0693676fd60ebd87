"""The counts of detectors under random weights for groups of texts.

The weights depend on the groups alone, so a detector's figures do not depend on which others are
resampled with it, and any two on the same texts are paired.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ...core.labels import PRESENT
from ...corpora.duplicates.numbering import ranks
from .outcomes import FN, FP, HITS, TN, TP, Outcomes

RESAMPLES = 2000
_GROUPS_AT_A_TIME = 2048


@dataclass(frozen=True)
class Resamples:
    """Arrays of counts end in the axes (cell, emotion)."""

    outcomes: Outcomes
    groups: np.ndarray
    totals: np.ndarray
    weighted: np.ndarray
    """For each resample, with an exponential weight for each group: the Bayesian bootstrap.
    Unlike drawing groups, it never loses a rare emotion's only positives."""
    halves: np.ndarray
    """For each permutation, over a random half of the groups."""
    positive_groups: np.ndarray
    """For each emotion, the groups in which a text has it."""
    typical_group: np.ndarray
    """For each emotion, the size of the group that a typical positive or error is in."""
    effective_groups: float
    """The number of equal groups that would hold as much evidence (Kish)."""


def resample(detectors: Sequence[Outcomes], groups: np.ndarray, seed: int = 0) -> list[Resamples]:
    """The detectors share their texts and emotions. Any integers may name the texts' groups."""
    random = np.random.default_rng(seed)
    groups = ranks(groups)
    shape = (len(detectors), 5, len(detectors[0].emotions))
    weighted, halves = np.zeros((2, RESAMPLES, *shape))
    totals, squares = np.zeros(shape), np.zeros((shape[0], shape[2]))
    for cells in _cells_by_group(detectors, groups):
        flat, size = cells.reshape(len(cells), -1), (RESAMPLES, len(cells))
        weighted += (random.standard_exponential(size, np.float32) @ flat).reshape(-1, *shape)
        halves += (_coin_flips(random, size) @ flat).reshape(-1, *shape)
        totals += cells.sum(axis=0, dtype=float)
        squares += (cells[:, :, [TP, FP, FN]].sum(axis=2, dtype=float) ** 2).sum(axis=0)
    typical = np.maximum(squares / np.maximum(totals[:, [TP, FP, FN]].sum(axis=1), 1), 1)
    effective_groups = len(groups) ** 2 / (np.bincount(groups) ** 2).sum()
    return [
        Resamples(
            outcomes,
            groups,
            totals[at],
            _resamples_adjacent(
                _with_guessing(outcomes, weighted[:, at], totals[at], seed), np.float32
            ),
            _resamples_adjacent(halves[:, at], float),
            np.array([_count(groups[labels == PRESENT]) for labels in outcomes.gold.T]),
            typical[at],
            effective_groups,
        )
        for at, outcomes in enumerate(detectors)
    ]


def _count(groups: np.ndarray) -> int:
    is_there = np.zeros(groups.max(initial=0) + 1, bool)
    is_there[groups] = True
    return int(is_there.sum())


def _cells_by_group(detectors: Sequence[Outcomes], groups: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks with the shape (group, detector, cell, emotion)."""
    order = np.argsort(groups, kind="stable").astype(np.int32)
    bounds = np.append(np.int32(0), np.cumsum(np.bincount(groups), dtype=np.int32))
    for first in range(0, len(bounds) - 1, _GROUPS_AT_A_TIME):
        edges = bounds[first : first + _GROUPS_AT_A_TIME + 1]
        rows = order[edges[0] : edges[-1]]
        adding = csr_array((np.ones(len(rows), np.float32), np.arange(len(rows)), edges - edges[0]))
        sums = [adding @ outcomes.cells(rows).reshape(len(rows), -1) for outcomes in detectors]
        yield np.stack(sums, axis=1).reshape(len(edges) - 1, len(detectors), 5, -1)


def _resamples_adjacent(counts: np.ndarray, kind: type) -> np.ndarray:
    """The same array, laid out so that the metrics run several times as fast."""
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(counts, 0, -1), kind), -1, 0)


def _coin_flips(random: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    packed = random.integers(256, size=(size[0], size[1] // 8 + 1), dtype=np.uint8)
    return np.unpackbits(packed, axis=1, count=size[1]).astype(np.float32)


def _with_guessing(
    outcomes: Outcomes, weighted: np.ndarray, totals: np.ndarray, seed: int
) -> np.ndarray:
    """A detector that guesses does so anew in each resample."""
    if not outcomes.guesses:
        return weighted
    random, guessed = np.random.default_rng([seed, 1]), weighted.copy()
    for yes, no in ((TP, FN), (FP, TN)):
        texts = np.maximum(np.rint(totals[yes] + totals[no]), 1).astype(int)
        chance = np.minimum(totals[yes] / texts, 1)
        share = random.binomial(texts, chance, (RESAMPLES, len(texts))) / texts
        both = weighted[:, yes] + weighted[:, no]
        guessed[:, yes], guessed[:, no] = both * share, both * (1 - share)
    guessed[:, HITS] = guessed[:, TP]
    return guessed
