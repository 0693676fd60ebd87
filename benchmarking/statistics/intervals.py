"""95% intervals for metrics.

A resample holds only what was seen, so a detector without an error would get the interval 1 to 1.
Each end therefore also allows for one group that was not seen, of the kind that pulls it furthest.
For a share of independent texts this is the Clopper-Pearson interval.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.statistics import LEVEL
from . import metrics
from .metrics import Scope, as_counts, scope_of
from .outcomes import FN, FP, HITS, TN, TP
from .resampling import RESAMPLES, Resamples

# benchmarks/simulations.py has settings at the edge of each of these limits.
FEWEST_GROUPS = 10
FEWEST_POSITIVE_GROUPS = 5
MOST_RARITY = 3.0

_UNSEEN_KINDS = ([TP, HITS], [FP], [TN], [FN])  # Reversed, right and wrong change places.
_TAIL = round(RESAMPLES * LEVEL / 2)


@dataclass(frozen=True)
class Estimate:
    metric: str
    value: float
    mean: float | None = None
    """Over the resamples. Like the ends, it is None where there are too few groups or positives."""
    low: float | None = None
    high: float | None = None


def by_emotion(resamples: Resamples) -> dict[str, list[Estimate]]:
    """For each emotion that the detector names, the metrics that are defined."""
    outcomes, positives = resamples.outcomes, resamples.positive_groups
    plain, seen = as_counts(resamples.totals), as_counts(resamples.weighted)
    found: dict[str, list[Estimate]] = {emotion: [] for emotion in outcomes.named}
    for of_positives, names in _by_need(metrics.BY_EMOTION):
        unseen = _unseen(_group_sizes(resamples, of_positives), 1)
        stretched = as_counts(resamples.weighted + unseen)
        needed = FEWEST_POSITIVE_GROUPS * of_positives
        enough = (positives >= needed) & (resamples.effective_groups >= FEWEST_GROUPS)
        for name in names:
            metric = metrics.BY_EMOTION[name]
            values, means = metric(plain), metric(seen).mean(axis=0, dtype=float)
            table = np.column_stack([values, means, *ends(values, means, metric(stretched))])
            for at, (emotion, row) in enumerate(
                zip(outcomes.emotions, table.tolist(), strict=True)
            ):
                if emotion in found and (positives[at] or not of_positives):
                    found[emotion].append(Estimate(name, *(row if enough[at] else row[:1])))
    return found


def overall(resamples: Resamples, emotions: Collection[str]) -> list[Estimate]:
    """The metrics over these emotions that are defined."""
    scope = scope_of(resamples.outcomes, resamples.totals, emotions)
    plain, seen = as_counts(resamples.totals), as_counts(resamples.weighted)
    found = []
    for of_positives, names in _by_need(metrics.OVERALL):
        stretched = as_counts(resamples.weighted + unseen_groups([resamples], scope, of_positives))
        for name in (name for name in names if metrics.is_defined(name, scope)):
            metric = metrics.OVERALL[name]
            value, mean = metric(plain, scope), metric(seen, scope).mean(dtype=float)
            row = [float(x) for x in (value, mean, *ends(value, mean, metric(stretched, scope)))]
            found.append(Estimate(name, *(row if is_enough(name, resamples, scope) else row[:1])))
    return found


def _by_need(names: Collection[str]) -> list[tuple[bool, list[str]]]:
    return [
        (need, [n for n in names if metrics.needs_positives(n) == need]) for need in (False, True)
    ]


def is_enough(metric: str, resamples: Resamples, scope: Scope) -> bool:
    """Whether the texts support an interval for a metric over all emotions.

    An F1 from few positives is biased, and averaging shrinks the noise but not the bias. Their
    ratio grows with the sum of 1 / positives, so one rare emotion does no harm where many do.
    """
    if resamples.effective_groups < FEWEST_GROUPS:
        return False
    positives = resamples.positive_groups[scope.averaged]
    return not metrics.needs_positives(metric) or bool(
        positives.sum() >= FEWEST_POSITIVE_GROUPS and (1 / positives).sum() <= MOST_RARITY
    )


def unseen_groups(sides: Sequence[Resamples], scope: Scope, of_positives: bool) -> np.ndarray:
    """What a group of each kind adds to the counts of a metric over all emotions."""
    sizes = np.min([_group_sizes(side, of_positives) for side in sides], axis=0)
    if of_positives:
        # Averaging shrinks the noise by this root, and the allowance with it. Two sides share one.
        return _unseen(sizes * scope.averaged, max(scope.averaged.sum(), 1) ** -0.5 / len(sides))
    if scope.single_label:
        return _unseen(sizes, 1 / len(sizes))
    # One detector may be wrong on every emotion of a text. Two are hardly opposite on all of them.
    return _unseen(sizes, 1 if len(sides) == 1 else float(scope.named.sum()) ** -0.5)


def _group_sizes(resamples: Resamples, of_positives: bool) -> np.ndarray:
    of_any_text = len(resamples.groups) / resamples.effective_groups
    return np.maximum(resamples.typical_group, 1 if of_positives else of_any_text)


def _unseen(sizes: np.ndarray, share: float) -> np.ndarray:
    """This share of a group for each emotion, with the axes (kind, resample, cell, emotion)."""
    cells = np.zeros((len(_UNSEEN_KINDS), 5, len(sizes), RESAMPLES), np.float32)
    for kind, grown in zip(cells, _UNSEEN_KINDS, strict=True):
        kind[grown] = sizes[:, None] * _unseen_weights(len(sizes), share)
    return np.moveaxis(cells, -1, 1)


@lru_cache(maxsize=16)
def _unseen_weights(emotions: int, share: float) -> np.ndarray:
    """A whole group has one weight, like any other. Parts of one vary apart."""
    return np.random.default_rng([0, 2]).gamma(share, 1, (1 if share == 1 else emotions, RESAMPLES))


def ends(value: np.ndarray, mean: np.ndarray, stretched: np.ndarray) -> tuple[np.ndarray, ...]:
    """From a metric with the axes (kind, resample, ...), its plain value and its resampled mean."""
    ordered = np.sort(np.moveaxis(stretched, 1, -1))
    low, high = ordered[..., _TAIL - 1].min(axis=0), ordered[..., -_TAIL].max(axis=0)
    # The resamples lie off the value about as far as the value lies off the truth, and the same way.
    shift = 2 * (value - mean)
    low = np.maximum(low + np.minimum(shift, 0), ordered[..., 0].min(axis=0))
    high = np.minimum(high + np.maximum(shift, 0), ordered[..., -1].max(axis=0))
    # Rounding drops the noise of single precision, which could lift an end above 1.
    return np.minimum(np.round(low, 6), value), np.maximum(np.round(high, 6), value)
