"""Testing whether an emotion's share differs between two groups, or between any of several."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import special

from ...core.statistics import MAX_GROUPS_FOR_ALL_PAIRS, SIGNIFICANCE_LEVEL
from .adjusted_shares import AdjustedShares
from .bisection import largest_where
from .shares import ShareEstimates

UntestedReason = Literal["unlinked annotators", "too few periods", "too few labels", "collinear"]
"""The values of the column `untested_because`."""

_CRITICAL_Z = float(special.ndtri(1 - SIGNIFICANCE_LEVEL / 2))
_MAX_Z = 37.0  # Beyond it, a normal tail probability underflows.


@dataclass(frozen=True)
class HypothesisTests:
    """The results of tests of one kind. Each field has a row for each test."""

    value: np.ndarray
    """A pair's difference, a trend's slope, a change at an event, or an omnibus test's groups."""
    low: np.ndarray
    """With `high`, the value's 95% confidence interval. NaN if there is none."""
    high: np.ndarray
    p_value: np.ndarray
    """Not yet corrected for the number of tests. NaN if no test is supported."""
    is_adjusted: np.ndarray
    """Whether the groups differ in their annotators, so that the test is adjusted for them."""
    untested_because: list[UntestedReason | None]

    @classmethod
    def single(
        cls,
        value: float,
        *,
        low: float = np.nan,
        high: float = np.nan,
        p_value: float = np.nan,
        is_adjusted: bool = False,
        untested_because: UntestedReason | None = None,
    ) -> Self:
        """Build the results of one test."""
        return cls(
            value=np.array([value], float),
            low=np.array([low], float),
            high=np.array([high], float),
            p_value=np.array([p_value], float),
            is_adjusted=np.array([is_adjusted]),
            untested_because=[untested_because],
        )


def pairs_to_test(groups: np.ndarray, text_counts: np.ndarray, are_periods: bool) -> np.ndarray:
    """Choose the pairs of groups to compare.

    Of up to 20 groups, all pairs are compared. Of more, each period is compared with the next, and
    other groups with the largest one.

    Args:
        groups: The groups that can be tested, in order.
        text_counts: The number of texts in every group, including those that are not in `groups`.
        are_periods: Whether the groups are periods of time.

    Returns:
        Two rows, with the first and the second group of each pair.
    """
    if len(groups) <= MAX_GROUPS_FOR_ALL_PAIRS:
        return groups[np.array(np.triu_indices(len(groups), 1))]
    if are_periods:
        return np.array([groups[:-1], groups[1:]])
    largest = groups[text_counts[groups].argmax()]
    others = groups[groups != largest]
    return np.array([others, np.full(len(others), largest)])


def share_differences(shares: AdjustedShares, a: np.ndarray, b: np.ndarray) -> HypothesisTests:
    """Estimate and test the difference A - B of the adjusted shares, for pairs of groups.

    The interval is Newcombe's (1998) for correlated proportions, with a continuity correction. It
    combines the margins of the two shares' Wilson intervals, at their effective sample sizes:

        low  = difference - sqrt(below_A^2 + above_B^2 - 2 * r * below_A * above_B + z^2 * V)
        high = difference + sqrt(above_A^2 + below_B^2 - 2 * r * above_A * below_B + z^2 * V)

    Here r is the correlation of the shares, and V the variance that the adjustment for annotators
    and controls adds. Each bound then moves out to the worst case for the texts that the sample does not
    represent. The p-value inverts the interval: it is the level at which a bound reaches 0.

    Args:
        shares: One emotion's adjusted shares.
        a: The first group of each pair.
        b: The second group of each pair.

    Returns:
        A row for each pair. If no annotators link its groups, it has only the unadjusted difference.
    """
    interval = _NewcombeInterval(shares, a, b)
    low, high = interval.bounds(_CRITICAL_Z)
    is_linked = shares.components[a] == shares.components[b]
    unadjusted_difference = shares.estimates.share[a] - shares.estimates.share[b]
    return HypothesisTests(
        value=np.where(is_linked, np.clip(interval.difference, -1, 1), unadjusted_difference),
        low=np.where(is_linked, np.clip(low, -1, 1), np.nan),
        high=np.where(is_linked, np.clip(high, -1, 1), np.nan),
        p_value=np.where(is_linked, interval.p_values(), np.nan),
        is_adjusted=is_linked & shares.annotators_differ(np.array([a, b])),
        untested_because=[None if linked else "unlinked annotators" for linked in is_linked],
    )


class _NewcombeInterval:
    """The intervals that `share_differences` describes, at any normal quantile z."""

    def __init__(self, shares: AdjustedShares, a: np.ndarray, b: np.ndarray) -> None:
        self.estimates = shares.estimates
        self.a = a
        self.b = b
        self.difference = shares.adjusted_share[a] - shares.adjusted_share[b]
        self.correlation = shares.correlation(a, b)
        added = shares.adjustment_covariance
        self.adjustment_variance = np.maximum(added[a, a] + added[b, b] - 2 * added[a, b], 0)

    def bounds(self, z: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        below_a, above_a = _wilson_margins(self.estimates, self.a, z)
        below_b, above_b = _wilson_margins(self.estimates, self.b, z)
        low = self.difference - self._combine_margins(below_a, above_b, z)
        high = self.difference + self._combine_margins(above_a, below_b, z)

        # The unknown texts of one group may all have the emotion, and those of the other none.
        share_a = self.estimates.share[self.a]
        share_b = self.estimates.share[self.b]
        unknown_a = self.estimates.unknown_fraction[self.a]
        unknown_b = self.estimates.unknown_fraction[self.b]
        return (
            low - unknown_a * share_a - unknown_b * (1 - share_b),
            high + unknown_a * (1 - share_a) + unknown_b * share_b,
        )

    def p_values(self) -> np.ndarray:
        """Find by bisection the largest z at which each interval excludes 0, and return its level."""

        def excludes_zero(z: np.ndarray) -> np.ndarray:
            low, high = self.bounds(z)
            return (low > 0) | (high < 0)

        return 2 * special.ndtr(-largest_where(excludes_zero, np.full(len(self.a), _MAX_Z, float)))

    def _combine_margins(
        self, margin_a: np.ndarray, margin_b: np.ndarray, z: np.ndarray | float
    ) -> np.ndarray:
        of_shares = margin_a**2 + margin_b**2 - 2 * self.correlation * margin_a * margin_b
        return np.sqrt(of_shares + z**2 * self.adjustment_variance)


def _wilson_margins(
    estimates: ShareEstimates, groups: np.ndarray, z: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far Wilson's interval, with a continuity correction, extends below and above.

    Both margins are scaled to the fraction of the group's texts that the sample represents.
    """
    share = estimates.share[groups]
    sample_size = estimates.effective_sample_size[groups]
    z2_over_n = z**2 / sample_size

    def bound(sign: int) -> np.ndarray:
        corrected = np.clip(share + sign / (2 * sample_size), 0, 1)
        half_width = np.sqrt(z2_over_n * corrected * (1 - corrected) + z2_over_n**2 / 4)
        return (corrected + z2_over_n / 2 + sign * half_width) / (1 + z2_over_n)

    known_fraction = 1 - estimates.unknown_fraction[groups]
    return (share - bound(-1)) * known_fraction, (bound(1) - share) * known_fraction


def omnibus_test(shares: AdjustedShares, groups: np.ndarray) -> HypothesisTests:
    """Test whether any of these groups differ in their adjusted shares.

    It is Pearson's chi-squared test of homogeneity, with the second-order correction of Rao and
    Scott (1984) for the shares' covariance. For two groups, it is the test of their difference. A
    group is compared only with those that annotators link it to, and is left out if there are none.

    Args:
        shares: One emotion's adjusted shares.
        groups: The groups to compare. Each must have a share.

    Returns:
        One test, without an interval. Its `value` is the number of groups that were compared.
    """
    has_link = _are_linked(shares, groups).sum(axis=1) > 1
    if not has_link.any():
        return HypothesisTests.single(len(groups), untested_because="unlinked annotators")
    compared = groups[has_link]
    if len(compared) == 2:
        p_value = share_differences(shares, compared[:1], compared[1:]).p_value[0]
    else:
        p_value = _rao_scott_p_value(shares, compared)
    is_adjusted = bool(shares.annotators_differ(compared))
    return HypothesisTests.single(len(compared), p_value=p_value, is_adjusted=is_adjusted)


def _are_linked(shares: AdjustedShares, groups: np.ndarray) -> np.ndarray:
    """Return a matrix that says, for every two of these groups, whether annotators link them."""
    components = shares.components[groups]
    return components[:, None] == components


def _rao_scott_p_value(shares: AdjustedShares, groups: np.ndarray) -> float:
    """Return the p-value of the omnibus test for three or more groups.

    With n a group's effective sample size, and the mean taken over its linked groups by n,

        statistic = sum over groups of n * (adjusted share - mean adjusted share)^2

    It is referred to the scaled chi-squared distribution that has the statistic's mean and variance
    under the null hypothesis (Satterthwaite's approximation).
    """
    estimates = shares.estimates
    sample_size = estimates.effective_sample_size[groups]
    is_linked = _are_linked(shares, groups)
    averaging = is_linked * sample_size / (is_linked @ sample_size)[:, None]
    centring = np.eye(len(groups)) - averaging
    deviations = centring @ shares.adjusted_share[groups]

    # Under the null hypothesis: the unadjusted shares, and the covariance of the deviations.
    min_share = 1 / (sample_size.sum() + 2)
    null_share = np.clip(estimates.share[groups] - deviations, min_share, 1 - min_share)
    null_variances = null_share * (1 - null_share) / sample_size
    pairs = np.ix_(groups, groups)
    null_covariance = shares.correlation(*pairs) * np.sqrt(np.outer(null_variances, null_variances))
    covariance = centring @ null_covariance @ centring.T
    from_adjustment = centring @ shares.adjustment_covariance[pairs] @ centring.T
    if from_adjustment.diagonal() @ sample_size > 0:  # The adjustment may not lower the variance.
        covariance = covariance + from_adjustment

    # The unknown texts may have whatever labels bring the groups closest.
    max_biases = estimates.unknown_fraction[groups] * np.maximum(null_share, 1 - null_share)
    min_deviations = np.maximum(np.abs(deviations) - np.abs(centring) @ max_biases, 0)
    statistic = (min_deviations**2 * sample_size).sum()

    standardised = covariance * np.sqrt(np.outer(sample_size, sample_size))
    mean = standardised.trace()
    # With few positives in a group, the statistic varies more than a chi-squared variable does.
    excess_kurtosis = np.maximum(1 / (null_share * (1 - null_share)) - 6, 0) / sample_size
    variance = 2 * (standardised**2).sum() + excess_kurtosis @ standardised.diagonal() ** 2
    degrees_of_freedom = 2 * mean**2 / variance
    return special.chdtrc(degrees_of_freedom, statistic * 2 * mean / variance)
