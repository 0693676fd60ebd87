"""Differences between two detectors, their tests, and Holm's correction."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...core.chunked import blocks
from ...core.statistics import LEVEL
from . import metrics
from .intervals import ends, is_enough, unseen_groups
from .metrics import Scope, as_counts, scope_of
from .outcomes import Outcomes
from .resampling import Resamples

MOST_GROUPS_ENUMERATED = 12
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Difference:
    metric: str
    emotions: list[str]
    difference: float
    low: float | None
    high: float | None
    p_uncorrected: float | None


def paired_differences(a: Resamples, b: Resamples) -> list[Difference]:
    """A minus B on the same texts, on the emotions that both name.

    The test swaps the two detectors' answers in random groups or, if few groups disagree, in every
    possible set of those, which is exact.
    """
    shared = set(a.outcomes.named) & set(b.outcomes.named)
    scope = scope_of(a.outcomes, a.totals, shared)
    swapped, exact = _swaps(a, b, scope)
    found = []
    for metric in metrics.COMPARED:
        if metrics.is_defined(metric, scope):
            gap, low, high, _ = _interval(metric, a, b, scope)
            permuted = _gap(metric, a.totals - swapped, b.totals + swapped, scope)
            p_value = _permutation_p(gap, permuted, exact)
            if not exact:
                # Swapping asks whether the two are alike. Unlike ones can have the same score too.
                spread = float(_gap(metric, a.weighted, b.weighted, scope).std())
                p_value = max(p_value, _normal_p(gap, spread))
            if low is not None and high is not None:
                low, high = _agreeing(gap, low, high, p_value)
            found.append(Difference(metric, _covered(metric, a, scope), gap, low, high, p_value))
    return found


def unpaired_difference(a: Resamples, b: Resamples) -> Difference | None:
    """A minus B in macro-F1 on different texts. The two must be resampled with different seeds."""
    metric = "macro_f1"
    scope = scope_of(a.outcomes, a.totals, set(a.outcomes.named) & set(b.outcomes.named))
    scope = Scope(scope.named, scope.averaged & (b.positive_groups > 0), scope.single_label)
    if not metrics.is_defined(metric, scope):
        return None
    gap, low, high, stretched = _interval(metric, a, b, scope)
    crossings = int((stretched * np.sign(gap) <= 0).sum(axis=1).max())
    p_value = None if low is None else min(1.0, 2 * (crossings + 1) / (stretched.shape[1] + 1))
    return Difference(metric, _covered(metric, a, scope), gap, low, high, p_value)


def _agreeing(gap: float, low: float, high: float, p_value: float) -> tuple[float, float]:
    """The test decides whether the interval holds zero."""
    if p_value >= LEVEL:
        return min(low, 0.0), max(high, 0.0)
    if not low <= 0 <= high:
        return low, high
    # The end that a normal interval with this p-value would have.
    quantile = NormalDist().inv_cdf
    inner = gap * (1 - quantile(LEVEL / 2) / quantile(max(p_value, 1e-300) / 2))
    return (inner, high) if gap > 0 else (low, inner)


def _gap(metric: str, a: np.ndarray, b: np.ndarray, scope: Scope) -> np.ndarray:
    measure = metrics.OVERALL[metric]
    return measure(as_counts(a), scope) - measure(as_counts(b), scope)


def _covered(metric: str, a: Resamples, scope: Scope) -> list[str]:
    emotions = np.array(a.outcomes.emotions)
    if metrics.needs_positives(metric):
        return emotions[scope.averaged].tolist()
    return emotions.tolist() if scope.single_label else emotions[scope.named].tolist()


def _interval(
    metric: str, a: Resamples, b: Resamples, scope: Scope
) -> tuple[float, float | None, float | None, np.ndarray]:
    gap = _gap(metric, a.totals, b.totals, scope)
    unseen = unseen_groups([a, b], scope, metrics.needs_positives(metric))
    # In the unseen group, one detector is right and the other wrong.
    stretched = _gap(metric, a.weighted + unseen, b.weighted + unseen[::-1], scope)
    if not (is_enough(metric, a, scope) and is_enough(metric, b, scope)):
        return float(gap), None, None, stretched
    low, high = ends(gap, _gap(metric, a.weighted, b.weighted, scope).mean(dtype=float), stretched)
    return float(gap), float(low), float(high), stretched


def _swaps(a: Resamples, b: Resamples, scope: Scope) -> tuple[np.ndarray, bool]:
    """The counts that each permutation moves from A to B, and whether those are all there are."""
    first, second = a.outcomes, b.outcomes
    rows = np.array([], int)
    for block in blocks(len(a.groups)):
        rows = np.append(rows, np.flatnonzero(_differs(first, second, block, scope)) + block.start)
        if len(np.unique(a.groups[rows])) > MOST_GROUPS_ENUMERATED:
            return a.halves - b.halves, False
    groups, group = np.unique(a.groups[rows], return_inverse=True)
    moved = np.zeros((len(groups), *a.totals.shape))
    np.add.at(moved, group, first.cells(rows).astype(float) - second.cells(rows))
    every_set = np.arange(2 ** len(groups))[:, None] >> np.arange(len(groups)) & 1
    return np.tensordot(every_set, moved, axes=1), True


def _differs(first: Outcomes, second: Outcomes, rows: slice, scope: Scope) -> np.ndarray:
    (said, top), (other, other_top) = first.decided(rows), second.decided(rows)
    gold = first.gold[rows]
    differs = ((said != other) & scope.named & (gold >= 0)) | (gold != second.gold[rows])
    if first.top_choice is not None:
        differs |= (top != other_top) & (gold > 0)
    return differs.any(axis=1)


def _permutation_p(gap: float, permuted: np.ndarray, exact: bool) -> float:
    as_large = int((np.abs(permuted) >= abs(gap) - _ROUNDING).sum())
    if exact:
        return as_large / len(permuted)
    counted = (as_large + 1) / (len(permuted) + 1)
    if as_large:
        return counted
    # Counting cannot go below 0.0005, which Holm's correction for 15 or more detectors would lift
    # above 0.05 for any gap. Past the last permutation, the normal tail takes over.
    return min(counted, _normal_p(gap, math.sqrt(np.mean(permuted**2))))


def _normal_p(gap: float, spread: float) -> float:
    return math.erfc(abs(gap) / max(spread, _ROUNDING) / math.sqrt(2))
