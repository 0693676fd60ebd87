"""95% intervals for metrics: percentiles of the Bayesian bootstrap (Rubin, 1981), widened twice.

A resample holds only what was observed, so a detector without an error would get the interval 1 to
1. Each end therefore allows for one unseen group, of the kind that pulls it furthest. For a share of
independent texts, that gives the interval of Clopper and Pearson (1934). An end also moves out by
twice the bootstrap's estimate of the bias. Both adjustments are this project's own: docs/methods.md
gives their coverage in simulations.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.statistics import SIGNIFICANCE_LEVEL
from . import metrics
from .metrics import Scope, as_counts, scope_of
from .outcomes import CELLS, FN, FP, HITS, TN, TP
from .resampling import RESAMPLES, Resamples

# benchmarks/simulations.py has settings at the edge of each of these limits.
MIN_EFFECTIVE_GROUPS = 10
MIN_POSITIVE_GROUPS = 5
MAX_RARITY = 3.0
"""The limit for the sum over emotions of 1 / (groups that have the emotion)."""

# The cells that each kind of unseen group adds to. Reversing the order swaps right and wrong
# decisions on the same gold label, which `differences` relies on.
_UNSEEN_KINDS = ([TP, HITS], [FP], [TN], [FN])
_RESAMPLES_PER_TAIL = round(RESAMPLES * SIGNIFICANCE_LEVEL / 2)


@dataclass(frozen=True)
class Estimate:
    """A metric's value. The other figures are None where there are too few groups or positives."""

    metric: str
    value: float
    mean: float | None = None
    """The mean over the resamples."""
    low: float | None = None
    high: float | None = None


def by_emotion(resamples: Resamples) -> dict[str, list[Estimate]]:
    """Estimate the defined metrics of each emotion of a detector, with bootstrap intervals."""
    outcomes = resamples.outcomes
    observed = as_counts(resamples.totals)
    bootstrap = as_counts(resamples.bootstrap_counts)
    estimates: dict[str, list[Estimate]] = {emotion: [] for emotion in outcomes.predictable}
    for needs_positives, names in _split_by_need_for_positives(metrics.BY_EMOTION):
        unseen = _unseen_counts(_unseen_group_sizes(resamples, needs_positives), share=1)
        augmented = as_counts(resamples.bootstrap_counts + unseen)
        min_positive_groups = MIN_POSITIVE_GROUPS if needs_positives else 0
        has_interval = resamples.positive_groups >= min_positive_groups
        has_interval &= resamples.effective_groups >= MIN_EFFECTIVE_GROUPS
        for name in names:
            metric = metrics.BY_EMOTION[name]
            values = metric(observed)
            means = metric(bootstrap).mean(axis=0, dtype=float)
            lows, highs = interval_ends(values, means, metric(augmented))
            figures = np.column_stack([values, means, lows, highs]).tolist()
            for index, emotion in enumerate(outcomes.emotions):
                is_defined = resamples.positive_groups[index] or not needs_positives
                if emotion not in estimates or not is_defined:
                    continue
                value, mean, low, high = figures[index]
                if has_interval[index]:
                    estimates[emotion].append(Estimate(name, value, mean, low, high))
                else:
                    estimates[emotion].append(Estimate(name, value))
    return estimates


def overall(resamples: Resamples, emotions: Collection[str]) -> list[Estimate]:
    """Estimate the overall metrics that are defined on `emotions`, with bootstrap intervals."""
    scope = scope_of(resamples.outcomes, resamples.totals, emotions)
    observed = as_counts(resamples.totals)
    bootstrap = as_counts(resamples.bootstrap_counts)
    estimates = []
    for needs_positives, names in _split_by_need_for_positives(metrics.OVERALL):
        unseen = unseen_group_counts([resamples], scope, needs_positives)
        augmented = as_counts(resamples.bootstrap_counts + unseen)
        for name in names:
            if not metrics.is_defined(name, scope):
                continue
            metric = metrics.OVERALL[name]
            value = metric(observed, scope)
            if not supports_interval(name, resamples, scope):
                estimates.append(Estimate(name, float(value)))
                continue
            mean = metric(bootstrap, scope).mean(dtype=float)
            low, high = interval_ends(value, mean, metric(augmented, scope))
            estimates.append(Estimate(name, float(value), float(mean), float(low), float(high)))
    return estimates


def _split_by_need_for_positives(names: Collection[str]) -> list[tuple[bool, list[str]]]:
    """Split metrics into the two sets that share the size of their unseen group."""
    return [
        (False, [name for name in names if not metrics.needs_positives(name)]),
        (True, [name for name in names if metrics.needs_positives(name)]),
    ]


def supports_interval(metric: str, resamples: Resamples, scope: Scope) -> bool:
    """Return whether there are enough groups and positives for an overall metric's interval.

    An F1 from few positives is biased, and averaging shrinks the noise but not the bias. Their
    ratio grows with the sum of 1 / positives, so one rare emotion does no harm where many do.
    """
    if resamples.effective_groups < MIN_EFFECTIVE_GROUPS:
        return False
    if not metrics.needs_positives(metric):
        return True
    positives = resamples.positive_groups[scope.averaged]
    return bool(positives.sum() >= MIN_POSITIVE_GROUPS and (1 / positives).sum() <= MAX_RARITY)


def unseen_group_counts(
    detectors: Sequence[Resamples], scope: Scope, needs_positives: bool
) -> np.ndarray:
    """Return what an unseen group of each kind adds to the counts of an overall metric.

    Args:
        detectors: One detector for a score, or two for a difference.
        scope: The emotions that the metric covers.
        needs_positives: Whether the metric is one of precision, recall and F1.

    Returns:
        Counts of the shape (kind, resample, cell, emotion).
    """
    sizes = np.min([_unseen_group_sizes(one, needs_positives) for one in detectors], axis=0)
    if needs_positives:
        # Averaging shrinks the noise by this root, and the allowance with it. Two detectors share
        # one allowance.
        share = max(scope.averaged.sum(), 1) ** -0.5 / len(detectors)
        return _unseen_counts(sizes * scope.averaged, share)
    if scope.single_label:
        return _unseen_counts(sizes, share=1 / len(sizes))
    # One detector may be wrong on every emotion of a text. Two are hardly opposite on all of them.
    share = 1 if len(detectors) == 1 else float(scope.predictable.sum()) ** -0.5
    return _unseen_counts(sizes, share)


def _unseen_group_sizes(resamples: Resamples, needs_positives: bool) -> np.ndarray:
    """Return the number of texts to assume in an unseen group, for each emotion."""
    # Accuracy counts true negatives too, so the group of any text matters to it.
    min_size = 1 if needs_positives else len(resamples.groups) / resamples.effective_groups
    return np.maximum(resamples.typical_group_size, min_size)


def _unseen_counts(sizes: np.ndarray, share: float) -> np.ndarray:
    """Return the counts of this share of a group, as (kind, resample, cell, emotion)."""
    counts = np.zeros((len(_UNSEEN_KINDS), CELLS, len(sizes), RESAMPLES), np.float32)
    for counts_of_kind, cells in zip(counts, _UNSEEN_KINDS, strict=True):
        counts_of_kind[cells] = sizes[:, None] * _unseen_weights(len(sizes), share)
    return np.moveaxis(counts, -1, 1)


@lru_cache(maxsize=16)
def _unseen_weights(emotion_count: int, share: float) -> np.ndarray:
    """Draw the unseen group's bootstrap weights from Gamma(share, 1).

    A whole group has one exponential weight for all emotions, like an observed group. A share of a
    group has an independent weight for each emotion.
    """
    rows = 1 if share == 1 else emotion_count
    return np.random.default_rng([0, 2]).gamma(share, 1, (rows, RESAMPLES))


def interval_ends(
    value: np.ndarray, mean: np.ndarray, augmented: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the low and high ends of a percentile interval that is widened for bias.

    Args:
        value: The metric on the observed counts.
        mean: Its mean over the resamples.
        augmented: The metric on the resamples with an unseen group added, as (kind, resample, ...).
    """
    ordered = np.sort(np.moveaxis(augmented, 1, -1))
    low = ordered[..., _RESAMPLES_PER_TAIL - 1].min(axis=0)
    high = ordered[..., -_RESAMPLES_PER_TAIL].max(axis=0)
    # The resamples are biased against the value about as the value is against the truth. Correcting
    # both takes twice the gap, which may widen the interval but not past the most extreme resample.
    shift = 2 * (value - mean)
    low = np.maximum(low + np.minimum(shift, 0), ordered[..., 0].min(axis=0))
    high = np.minimum(high + np.maximum(shift, 0), ordered[..., -1].max(axis=0))
    # Rounding drops the noise of single precision, which could lift an end above 1.
    return np.minimum(np.round(low, 6), value), np.maximum(np.round(high, 6), value)
