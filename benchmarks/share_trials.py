"""Hides a corpus's labels, draws samples as `sample` does, and measures as `measure` does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from affectbench.annotation.statistics import SamplingFrame, draw_stratified_sample
from affectbench.core.statistics import SIGNIFICANCE_LEVEL, holm
from affectbench.measurement.statistics.adjusted_shares import AdjustedShares, adjust_shares
from affectbench.measurement.statistics.differences import share_differences
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.trends import share_trend


@dataclass(frozen=True)
class Known:
    """A row for each text, and a column for each emotion."""

    gold: np.ndarray
    scores: np.ndarray
    duplicates: np.ndarray
    authors: np.ndarray | None = None

    def partition(self, groups: np.ndarray | None = None) -> Partition:
        groups = np.zeros(len(self.gold), int) if groups is None else groups
        return Partition(groups, self.duplicates, self.authors)

    def sampled(
        self, sizes: Sequence[int], random: np.random.Generator, strata: np.ndarray | None = None
    ) -> list[LabelledSample]:
        """After a draw of each size. The last goes by the strata, if there are any."""
        count = len(self.gold)
        chances, is_drawn, one = np.zeros(count), np.zeros(count, bool), np.zeros(count, int)
        for number, size in enumerate(sizes, 1):
            own = strata if strata is not None and number == len(sizes) else one
            pool = SamplingFrame(one + 1, own, chances, is_drawn, is_drawn)
            rows, chances = draw_stratified_sample(pool, size, random.random(count))
            is_drawn[rows] = True
        return [
            LabelledSample(np.where(is_drawn, labels, np.nan), chances, scores)
            for labels, scores in zip(self.gold.T, self.scores.T, strict=True)
        ]


def adjusted_shares(sample: LabelledSample, partition: Partition) -> AdjustedShares:
    return adjust_shares(estimate_shares(sample, partition), sample, None, partition)


def coverage(
    known: Known, sizes: Sequence[int], groups: np.ndarray, trials: int, by_groups: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """How often the intervals hold the corpus's true share: overall, and in each group. A group
    without a label has no interval, and no part in the count."""
    random, partitions = np.random.default_rng(0), (known.partition(), known.partition(groups))
    held = [np.full((trials, known.gold.shape[1], each.group_count), np.nan) for each in partitions]
    for trial in range(trials):
        for emotion, sample in enumerate(
            known.sampled(sizes, random, groups if by_groups else None)
        ):
            for partition, own in zip(partitions, held, strict=True):
                truth = partition.sum_by_group(known.gold[:, emotion]) / np.bincount(
                    partition.groups
                )
                low, high = estimate_shares(sample, partition).interval()
                own[trial, emotion] = np.where(
                    np.isnan(low), np.nan, (low <= truth) & (truth <= high)
                )
    return np.nanmean(held[0], axis=0), np.nanmean(held[1], axis=0)


def gains(known: Known, size: int, trials: int) -> tuple[np.ndarray, np.ndarray, float]:
    """For each emotion, how many times as many labels alone would give the same squared error, and
    the same interval. Also the most by which an interval was ever wider than with the labels alone."""
    random, whole, found = np.random.default_rng(0), known.partition(), []
    for _ in range(trials):
        for truth, sample in zip(
            known.gold.mean(axis=0), known.sampled([size], random), strict=True
        ):
            alone = LabelledSample(
                sample.labels, sample.inclusion_probabilities, np.zeros(len(known.gold))
            )
            for each in (estimate_shares(alone, whole), estimate_shares(sample, whole)):
                found.append([(each.share[0] - truth) ** 2, np.ptp(each.interval())])
    errors, widths = np.moveaxis(np.reshape(found, (trials, -1, 2, 2)), 3, 0)
    ratios = (each.mean(axis=0) for each in (errors, widths**2))
    by_error, by_width = (each[:, 0] / each[:, 1] for each in ratios)
    return by_error, by_width, float((widths[..., 1] / widths[..., 0]).max())


def _random_splits(
    known: Known, size: int, count: int, errs_more: bool, trials: int
) -> Iterator[tuple[Partition, list[LabelledSample]]]:
    random = np.random.default_rng(0)
    for _ in range(trials):
        units = known.duplicates if known.authors is None else known.authors
        groups, scores = random.integers(count, size=len(known.gold))[units], known.scores
        if errs_more:  # In the last group it is blind, and says yes more often.
            blind = random.permutation(scores) + scores.std(axis=0)
            scores = np.where(groups[:, None] == count - 1, blind, scores)
        split = Known(known.gold, scores, known.duplicates, known.authors)
        yield split.partition(groups), split.sampled([size], random)


def false_differences(
    known: Known, size: int, errs_more: bool, trials: int
) -> tuple[np.ndarray, float]:
    """How often two random groups differ: for each emotion alone, and for any after Holm's correction."""
    p_values = np.array(
        [
            [
                share_differences(adjusted_shares(each, split), *np.array([[0], [1]])).p_value[0]
                for each in samples
            ]
            for split, samples in _random_splits(known, size, 2, errs_more, trials)
        ]
    )
    return (p_values < SIGNIFICANCE_LEVEL).mean(axis=0), float(
        np.mean([min(holm(p)) < SIGNIFICANCE_LEVEL for p in p_values])
    )


def false_trends(known: Known, size: int, errs_more: bool, trials: int) -> np.ndarray:
    """For each emotion, how often six random periods show a trend."""
    p_values = [
        [share_trend(adjusted_shares(each, split), np.arange(6.0)).p_value[0] for each in samples]
        for split, samples in _random_splits(known, size, 6, errs_more, trials)
    ]
    return (np.array(p_values) < SIGNIFICANCE_LEVEL).mean(axis=0)
