"""Differences between two detectors' scores, with their intervals and tests."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from ...core.chunked import chunk_slices
from ...core.statistics import SIGNIFICANCE_LEVEL
from . import metrics
from .intervals import interval_ends, supports_interval, unseen_group_counts
from .metrics import Scope, as_counts, scope_of
from .outcomes import Outcomes
from .resampling import Resamples

MAX_GROUPS_IN_EXACT_TEST = 12
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Difference:
    """Detector A's score minus detector B's, with its 95% interval and two-sided p-value."""

    metric: str
    emotions: list[str]
    """The emotions that the metric covers."""
    difference: float
    low: float | None
    """None, like `high`, where there are too few groups or positives."""
    high: float | None
    p_uncorrected: float | None


class _BootstrapDifference(NamedTuple):
    value: float
    low: float | None
    high: float | None
    augmented: np.ndarray
    """The difference with an unseen group added, with the shape (kind, resample)."""


def paired_differences(a: Resamples, b: Resamples) -> list[Difference]:
    """Compare two detectors on the same texts, on the emotions that both can predict.

    The test is a paired permutation test (approximate randomisation; Noreen, 1989), which swaps the
    detectors' answers in random groups. If they disagree in few groups, it tries every possible
    swap and is exact. The interval is from the Bayesian bootstrap (Rubin, 1981), and is adjusted to
    contain zero exactly if the test is not significant.

    Returns:
        A difference for each metric of `metrics.COMPARED` that is defined.
    """
    scope = _shared_scope(a, b)
    swapped, is_exact = _swapped_counts(a, b, scope)
    differences = []
    for metric in metrics.COMPARED:
        if not metrics.is_defined(metric, scope):
            continue
        value, low, high, _ = _bootstrap_difference(metric, a, b, scope)
        permuted = _difference(metric, a.totals - swapped, b.totals + swapped, scope)
        p_value = _permutation_p_value(value, permuted, is_exact)
        if not is_exact:
            # The permutation test's null is that the detectors are exchangeable. Detectors that are
            # not can still have equal scores, so a normal test on the bootstrap must reject too.
            resampled = _difference(metric, a.bootstrap_counts, b.bootstrap_counts, scope)
            p_value = max(p_value, _normal_p_value(value, float(resampled.std())))
        if low is not None and high is not None:
            low, high = _align_with_test(value, low, high, p_value)
        emotions = _covered_emotions(metric, a, scope)
        differences.append(Difference(metric, emotions, value, low, high, p_uncorrected=p_value))
    return differences


def unpaired_difference(a: Resamples, b: Resamples) -> Difference | None:
    """Compare two macro-F1 scores on different texts, by the Bayesian bootstrap (Rubin, 1981).

    The p-value is twice the share of the resamples in which the difference has the other sign. The
    two sides must have been resampled with different seeds, so that their weights are independent.

    Returns:
        None if no emotion has positives on both sides.
    """
    metric = "macro_f1"
    scope = _shared_scope(a, b)
    scope = replace(scope, averaged=scope.averaged & (b.positive_groups > 0))
    if not metrics.is_defined(metric, scope):
        return None
    value, low, high, augmented = _bootstrap_difference(metric, a, b, scope)
    p_value = None
    if low is not None:
        sign_changes = int((augmented * np.sign(value) <= 0).sum(axis=1).max())
        p_value = min(1.0, 2 * (sign_changes + 1) / (augmented.shape[1] + 1))
    emotions = _covered_emotions(metric, a, scope)
    return Difference(metric, emotions, value, low, high, p_uncorrected=p_value)


def _shared_scope(a: Resamples, b: Resamples) -> Scope:
    return scope_of(a.outcomes, a.totals, set(a.outcomes.predictable) & set(b.outcomes.predictable))


def _align_with_test(value: float, low: float, high: float, p_value: float) -> tuple[float, float]:
    """Move an end of the interval so that it contains zero exactly if the test is not significant."""
    if p_value >= SIGNIFICANCE_LEVEL:
        return min(low, 0.0), max(high, 0.0)
    if not low <= 0 <= high:
        return low, high
    # The end nearest to zero becomes that of a normal interval with this p-value.
    quantile = NormalDist().inv_cdf
    inner_end = value * (1 - quantile(SIGNIFICANCE_LEVEL / 2) / quantile(max(p_value, 1e-300) / 2))
    return (inner_end, high) if value > 0 else (low, inner_end)


def _difference(
    metric: str, counts_a: np.ndarray, counts_b: np.ndarray, scope: Scope
) -> np.ndarray:
    score = metrics.OVERALL[metric]
    return score(as_counts(counts_a), scope) - score(as_counts(counts_b), scope)


def _covered_emotions(metric: str, resamples: Resamples, scope: Scope) -> list[str]:
    emotions = np.array(resamples.outcomes.emotions)
    if metrics.needs_positives(metric):
        return emotions[scope.averaged].tolist()
    return emotions.tolist() if scope.single_label else emotions[scope.predictable].tolist()


def _bootstrap_difference(
    metric: str, a: Resamples, b: Resamples, scope: Scope
) -> _BootstrapDifference:
    """Estimate A minus B, with an interval that is built as in `intervals`."""
    value = _difference(metric, a.totals, b.totals, scope)
    unseen = unseen_group_counts([a, b], scope, metrics.needs_positives(metric))
    # In the unseen group, one detector is right and the other wrong.
    augmented = _difference(
        metric, a.bootstrap_counts + unseen, b.bootstrap_counts + unseen[::-1], scope
    )
    if not (supports_interval(metric, a, scope) and supports_interval(metric, b, scope)):
        return _BootstrapDifference(float(value), None, None, augmented)
    mean = _difference(metric, a.bootstrap_counts, b.bootstrap_counts, scope).mean(dtype=float)
    low, high = interval_ends(value, mean, augmented)
    return _BootstrapDifference(float(value), float(low), float(high), augmented)


def _swapped_counts(a: Resamples, b: Resamples, scope: Scope) -> tuple[np.ndarray, bool]:
    """Return the counts that each permutation moves from A to B, and whether the test is exact.

    The counts have the shape (permutation, cell, emotion).
    """
    rows = np.array([], int)
    for block in chunk_slices(len(a.groups)):
        disagrees = _disagreements(a.outcomes, b.outcomes, block, scope)
        rows = np.append(rows, np.flatnonzero(disagrees) + block.start)
        if len(np.unique(a.groups[rows])) > MAX_GROUPS_IN_EXACT_TEST:
            return a.half_sample_counts - b.half_sample_counts, False

    groups, group_of_row = np.unique(a.groups[rows], return_inverse=True)
    per_text = a.outcomes.counts_per_text(rows).astype(float) - b.outcomes.counts_per_text(rows)
    per_group = np.zeros((len(groups), *a.totals.shape))
    np.add.at(per_group, group_of_row, per_text)
    # Row k holds the binary digits of k, so the rows are all subsets of the groups.
    subsets = (np.arange(2 ** len(groups))[:, None] >> np.arange(len(groups))) & 1
    return np.tensordot(subsets, per_group, axes=1), True


def _disagreements(a: Outcomes, b: Outcomes, rows: slice, scope: Scope) -> np.ndarray:
    """Return a mask of the texts in which swapping A and B could change a count."""
    predicted_a, top_choice_a = a.decisions(rows)
    predicted_b, top_choice_b = b.decisions(rows)
    gold = a.gold[rows]
    is_scored = scope.predictable & (gold >= 0)
    differs = ((predicted_a != predicted_b) & is_scored) | (gold != b.gold[rows])
    if a.top_choice is not None:
        differs |= (top_choice_a != top_choice_b) & (gold > 0)
    return differs.any(axis=1)


def _permutation_p_value(observed: float, permuted: np.ndarray, is_exact: bool) -> float:
    """Return the two-sided p-value of a permutation test.

    With random permutations, the observed one counts among them (Phipson and Smyth, 2010).
    """
    as_extreme = int((np.abs(permuted) >= abs(observed) - _TOLERANCE).sum())
    if is_exact:
        return as_extreme / len(permuted)
    p_value = (as_extreme + 1) / (len(permuted) + 1)
    if as_extreme:
        return p_value
    # Counting cannot go below 0.0005, which Holm's correction for 15 or more detectors would lift
    # above 0.05 for any difference. Past the last permutation, the normal tail takes over.
    return min(p_value, _normal_p_value(observed, math.sqrt(np.mean(permuted**2))))


def _normal_p_value(difference: float, standard_error: float) -> float:
    """Return the two-sided p-value of a z-test."""
    return math.erfc(abs(difference) / max(standard_error, _TOLERANCE) / math.sqrt(2))
