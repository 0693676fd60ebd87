"""Whether an emotion's share differs between groups."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ...core.statistics import LEVEL, MOST_GROUPS_IN_ALL_PAIRS
from ..result import Untested
from .adjusted_shares import Comparable
from .shares import Shares

_Z = float(special.ndtri(1 - LEVEL / 2))


@dataclass(frozen=True)
class Tested:
    """Each field has a row for each test. The interval and the p-value are NaN where there is none."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray
    is_adjusted: np.ndarray
    """For annotators."""
    reason: list[Untested | None]

    @staticmethod
    def untested(value: float, reason: Untested, is_adjusted: object = False) -> "Tested":
        unknown = np.array([np.nan])
        return Tested(
            np.array([float(value)]), unknown, unknown, unknown, np.array([is_adjusted]), [reason]
        )


def pairs_to_test(groups: np.ndarray, texts: np.ndarray, in_time: bool) -> np.ndarray:
    """Two rows. Of many groups, each period meets the next, or each group the largest."""
    if len(groups) <= MOST_GROUPS_IN_ALL_PAIRS:
        return groups[np.array(np.triu_indices(len(groups), 1))]
    if in_time:
        return np.array([groups[:-1], groups[1:]])
    largest = groups[texts[groups].argmax()]
    return np.array([groups[groups != largest], np.full(len(groups) - 1, largest)])


def share_differences(comparable: Comparable, a: np.ndarray, b: np.ndarray) -> Tested:
    """A minus B, adjusted for annotators, with Newcombe's (1998) interval for correlated shares.

    The p-value is the level at which that interval meets 0. Where nothing links the two groups'
    annotators, there is only the plain difference.
    """
    shares, added = comparable.shares, comparable.added_covariance
    difference, correlation = (
        comparable.adjusted[a] - comparable.adjusted[b],
        comparable.correlation(a, b),
    )
    of_annotators = np.maximum(added[a, a] + added[b, b] - 2 * added[a, b], 0)

    def ends(z: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        def reach(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return np.sqrt(one**2 + other**2 - 2 * correlation * one * other + z**2 * of_annotators)

        (below_a, above_a), (below_b, above_b) = _margins(shares, a, z), _margins(shares, b, z)
        unknown_a, unknown_b = shares.unknown[a], shares.unknown[b]
        share_a, share_b = shares.share[a], shares.share[b]
        return (
            difference - reach(below_a, above_b) - unknown_a * share_a - unknown_b * (1 - share_b),
            difference + reach(above_a, below_b) + unknown_a * (1 - share_a) + unknown_b * share_b,
        )

    inside, outside = np.full(len(a), 37.0), np.zeros(len(a))  # Beyond 37, a p-value underflows.
    for _ in range(40):
        low, high = ends(z := (inside + outside) / 2)
        differs = (low > 0) | (high < 0)
        inside, outside = np.where(differs, inside, z), np.where(differs, z, outside)
    is_linked = comparable.components[a] == comparable.components[b]
    low, high, p_value = np.where(
        is_linked, [*np.clip(ends(_Z), -1, 1), 2 * special.ndtr(-outside)], np.nan
    )
    value = np.where(is_linked, np.clip(difference, -1, 1), shares.share[a] - shares.share[b])
    reasons: list[Untested | None] = [None if each else "unlinked annotators" for each in is_linked]
    return Tested(
        value, low, high, p_value, is_linked & comparable.is_adjusted(np.array([a, b])), reasons
    )


def _margins(
    shares: Shares, groups: np.ndarray, z: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """How far Wilson's interval, corrected for continuity, reaches below and above each share."""
    share, worth = shares.share[groups], shares.worth[groups]
    pull, known = z**2 / worth, 1 - shares.unknown[groups]

    def end(side: int) -> np.ndarray:
        moved = np.clip(share + side / (2 * worth), 0, 1)
        reach = np.sqrt(pull * moved * (1 - moved) + pull**2 / 4)
        return (moved + pull / 2 + side * reach) / (1 + pull)

    return (share - end(-1)) * known, (end(1) - share) * known


def omnibus_test(comparable: Comparable, groups: np.ndarray) -> Tested:
    """Whether any of these groups differ. Its `value` is the number compared.

    It is Pearson's test on the adjusted shares, with Rao and Scott's (1984) second-order correction
    for their covariance. Only groups that annotators link are compared. Of two groups, it is the
    test of their difference.
    """
    components = comparable.components[groups]
    has_a_link = (components[:, None] == components).sum(axis=1) > 1
    if not has_a_link.any():
        return Tested.untested(len(groups), "unlinked annotators")
    groups = groups[has_a_link]
    if len(groups) == 2:
        p_value = share_differences(comparable, groups[:1], groups[1:]).p_value[0]
    else:
        p_value = _rao_scott(comparable, groups)
    unknown = np.array([np.nan])
    is_adjusted = np.array([comparable.is_adjusted(groups)])
    return Tested(
        np.array([float(len(groups))]), unknown, unknown, np.array([p_value]), is_adjusted, [None]
    )


def _rao_scott(comparable: Comparable, groups: np.ndarray) -> float:
    """The p-value, from a scaled chi-square with the statistic's mean and variance under the null."""
    shares, pairs = comparable.shares, np.ix_(groups, groups)
    is_linked = comparable.components[groups, None] == comparable.components[groups]
    worth, adjusted = shares.worth[groups], comparable.adjusted[groups]
    centring = np.eye(len(groups)) - is_linked * worth / (is_linked @ worth)[:, None]
    deviations, least = centring @ adjusted, 1 / (worth.sum() + 2)
    expected = np.clip(shares.share[groups] - deviations, least, 1 - least)
    variances = expected * (1 - expected) / worth
    covariance = comparable.correlation(*pairs) * np.sqrt(np.outer(variances, variances))
    added = centring @ comparable.added_covariance[pairs] @ centring.T
    covariance = centring @ covariance @ centring.T + added * (added.diagonal() @ worth > 0)
    # The unknown texts may have whatever labels bring the groups closest.
    unknown = np.abs(centring) @ (shares.unknown[groups] * np.maximum(expected, 1 - expected))
    statistic = (np.maximum(np.abs(deviations) - unknown, 0) ** 2 * worth).sum()
    standardised = covariance * np.sqrt(np.outer(worth, worth))
    mean = standardised.trace()
    # With few positives in a group, the statistic varies more than a chi-square does.
    kurtosis = np.maximum(1 / (expected * (1 - expected)) - 6, 0) / worth
    variance = 2 * (standardised**2).sum() + kurtosis @ standardised.diagonal() ** 2
    return special.chdtrc(2 * mean**2 / variance, statistic * 2 * mean / variance)
