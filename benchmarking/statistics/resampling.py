"""Detectors' counts under random weights for groups of texts.

A group, such as a text and its near-duplicates, is the unit of resampling. The weights depend on
the groups alone. So a detector's figures do not depend on which others are resampled with it, and
any two detectors on the same texts are paired.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from ...core.labels import PRESENT
from ...core.ranks import dense_ranks
from .outcomes import CELLS, FN, FP, HITS, TN, TP, Outcomes

RESAMPLES = 2000
_GROUPS_PER_BLOCK = 2048
_POSITIVES_AND_ERRORS = [TP, FP, FN]


@dataclass(frozen=True)
class Resamples:
    """One detector's observed and resampled counts."""

    outcomes: Outcomes
    groups: np.ndarray
    """Each text's group, numbered from 0."""
    totals: np.ndarray
    """The observed counts, with the shape (cell, emotion)."""
    bootstrap_counts: np.ndarray
    """The counts with an exponential weight for each group, as (resample, cell, emotion)."""
    half_sample_counts: np.ndarray
    """The counts over a random half of the groups, as (permutation, cell, emotion)."""
    positive_groups: np.ndarray
    """For each emotion, the number of groups in which some text has it."""
    typical_group_size: np.ndarray
    """For each emotion, the mean number of positives and errors in the group of one of them."""
    effective_groups: float
    """The number of equal groups that would hold as much evidence (Kish, 1965)."""


def resample(detectors: Sequence[Outcomes], groups: np.ndarray, seed: int = 0) -> list[Resamples]:
    """Resample each detector's counts by the Bayesian bootstrap (Rubin, 1981) over groups.

    Unlike drawing groups with replacement, weighting them never loses a rare emotion's only
    positives. The same pass draws the random halves that the permutation test swaps.

    Args:
        detectors: Outcomes that share their texts and emotions.
        groups: Each text's group, as any integer.
        seed: Calls with the same seed and groups use the same weights.
    """
    random = np.random.default_rng(seed)
    groups = dense_ranks(groups)
    emotion_count = len(detectors[0].emotions)
    shape = (len(detectors), CELLS, emotion_count)
    bootstrap, half_samples = np.zeros((2, RESAMPLES, *shape))
    totals = np.zeros(shape)
    squared_sizes = np.zeros((len(detectors), emotion_count))
    for counts in _counts_per_group(detectors, groups):
        flat = counts.reshape(len(counts), -1)
        size = (RESAMPLES, len(counts))
        bootstrap += (random.standard_exponential(size, np.float32) @ flat).reshape(-1, *shape)
        half_samples += (_coin_flips(random, size) @ flat).reshape(-1, *shape)
        totals += counts.sum(axis=0, dtype=float)
        sizes = counts[:, :, _POSITIVES_AND_ERRORS].sum(axis=2, dtype=float)
        squared_sizes += (sizes**2).sum(axis=0)

    summed_sizes = totals[:, _POSITIVES_AND_ERRORS].sum(axis=1)
    typical_sizes = np.maximum(squared_sizes / np.maximum(summed_sizes, 1), 1)
    effective_groups = len(groups) ** 2 / (np.bincount(groups) ** 2).sum()
    results = []
    for index, outcomes in enumerate(detectors):
        bootstrap_counts = bootstrap[:, index]
        if outcomes.guesses:
            bootstrap_counts = _redraw_guesses(bootstrap_counts, totals[index], seed)
        positive_groups = [_count_distinct(groups[gold == PRESENT]) for gold in outcomes.gold.T]
        results.append(
            Resamples(
                outcomes=outcomes,
                groups=groups,
                totals=totals[index],
                bootstrap_counts=_contiguous_resamples(bootstrap_counts, np.float32),
                half_sample_counts=_contiguous_resamples(half_samples[:, index], float),
                positive_groups=np.array(positive_groups),
                typical_group_size=typical_sizes[index],
                effective_groups=effective_groups,
            )
        )
    return results


def _count_distinct(groups: np.ndarray) -> int:
    occurs = np.zeros(groups.max(initial=0) + 1, bool)
    occurs[groups] = True
    return int(occurs.sum())


def _counts_per_group(detectors: Sequence[Outcomes], groups: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the groups' counts in blocks of the shape (group, detector, cell, emotion)."""
    order = np.argsort(groups, kind="stable").astype(np.int32)
    bounds = np.append(np.int32(0), np.cumsum(np.bincount(groups), dtype=np.int32))
    for first in range(0, len(bounds) - 1, _GROUPS_PER_BLOCK):
        edges = bounds[first : first + _GROUPS_PER_BLOCK + 1]
        rows = order[edges[0] : edges[-1]]
        # A (group, text) matrix of ones, so that a product sums the texts of each group.
        ones = np.ones(len(rows), np.float32)
        membership = csr_array((ones, np.arange(len(rows)), edges - edges[0]))
        sums = [
            membership @ outcomes.counts_per_text(rows).reshape(len(rows), -1)
            for outcomes in detectors
        ]
        yield np.stack(sums, axis=1).reshape(len(edges) - 1, len(detectors), CELLS, -1)


def _contiguous_resamples(counts: np.ndarray, dtype: type) -> np.ndarray:
    """Copy counts so that the resample axis is contiguous: metrics then run several times as fast."""
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(counts, 0, -1), dtype), -1, 0)


def _coin_flips(random: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
    """Draw zeros and ones with equal probability, eight from each random byte."""
    rows, columns = size
    packed = random.integers(256, size=(rows, columns // 8 + 1), dtype=np.uint8)
    return np.unpackbits(packed, axis=1, count=columns).astype(np.float32)


def _redraw_guesses(bootstrap_counts: np.ndarray, totals: np.ndarray, seed: int) -> np.ndarray:
    """Replace a random guesser's expected counts by a new binomial draw in each resample."""
    random = np.random.default_rng([seed, 1])
    redrawn = bootstrap_counts.copy()
    for yes, no in ((TP, FN), (FP, TN)):
        texts = np.maximum(np.rint(totals[yes] + totals[no]), 1).astype(int)
        probability = np.minimum(totals[yes] / texts, 1)
        share_of_yes = random.binomial(texts, probability, (RESAMPLES, len(texts))) / texts
        weight = bootstrap_counts[:, yes] + bootstrap_counts[:, no]
        redrawn[:, yes] = weight * share_of_yes
        redrawn[:, no] = weight * (1 - share_of_yes)
    redrawn[:, HITS] = redrawn[:, TP]
    return redrawn
