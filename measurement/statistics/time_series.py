"""Regressing a series of shares on time, allowing for autocorrelated variation between periods."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ...core.statistics import MIN_PERIODS_FOR_TREND, SIGNIFICANCE_LEVEL
from .adjusted_shares import AdjustedShares
from .bisection import largest_where
from .differences import HypothesisTests

MIN_PERIODS_FOR_A_SLOPE = 3

# The grid of first-order autoregressive (AR(1)) processes by which true shares may leave the line.
_AUTOCORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97])
_AUTOCORRELATION_PRIOR = np.array([1, 1, 1, 1, 1, 0.3, 0.1])
"""Light near 1, where any trend could be a slow drift: the series has to show such persistence."""
_STANDARD_DEVIATIONS = np.geomspace(0.0005, 0.5, 40)
"""Of a period's true share around the line. The prior is uniform over their range."""


def regress_on_time(
    shares: AdjustedShares,
    periods: np.ndarray,
    design: np.ndarray,
    tested_columns: Sequence[int],
    shortest_segment: int,
) -> list[HypothesisTests]:
    """Estimate and test coefficients of a regression of the adjusted shares, by weighted least squares.

        adjusted share = design @ coefficients + AR(1) deviation + sampling error

    Each period is weighted by its Kish sample size. The deviation is how far a period's true share
    lies from the fitted line. A short series cannot pin down its standard deviation and
    autocorrelation, so a coefficient's error is a mixture of normal distributions over a grid of
    both. The mixture's weights are their posterior, from the restricted likelihood (Harville, 1974).
    The interval is widened to the worst case for the texts that the sample does not represent.

    Args:
        shares: One emotion's adjusted shares, with a group for each period.
        periods: The groups to fit, in order of time. Each must have a share.
        design: A row for each of them. The first column is 1, and the second the time in periods.
        tested_columns: The coefficients to test.
        shortest_segment: The fewest periods that one straight line of the design rests on.

    Returns:
        One test for each tested column. It has no interval or p-value if a line rests on under six
        periods, or if no annotators link some of the periods.
    """
    estimates = shares.estimates
    share = estimates.share[periods]
    sample_size = estimates.kish_sample_size[periods]
    weighted = design.T * sample_size
    # Each coefficient is a linear combination of the shares.
    contrasts = np.linalg.solve(weighted @ design, weighted)[list(tested_columns)]
    if np.ptp(shares.components[periods]):
        return [
            HypothesisTests.single(unadjusted, untested_because="unlinked annotators")
            for unadjusted in contrasts @ share
        ]

    adjusted_share = shares.adjusted_share[periods]
    coefficients = contrasts @ adjusted_share
    is_adjusted = bool(shares.annotators_differ(periods))
    if shortest_segment < MIN_PERIODS_FOR_TREND:
        return [
            HypothesisTests.single(
                value, is_adjusted=is_adjusted, untested_because="too few periods"
            )
            for value in coefficients
        ]

    pooled_share = (sample_size @ share + 1) / (sample_size.sum() + 2)
    binomial_variances = (
        pooled_share * (1 - pooled_share) / estimates.effective_sample_size[periods]
    )
    times = design[:, 1]
    posterior = _process_posterior(adjusted_share, design, binomial_variances)
    max_biases = estimates.unknown_fraction[periods] * np.maximum(share, 1 - share)
    tests = []
    for value, contrast in zip(coefficients, contrasts, strict=True):
        sampling_variance = _sampling_variance(shares, periods, contrast, binomial_variances)
        standard_errors = np.sqrt(sampling_variance + _process_variances(contrast, times))
        max_bias = float(np.abs(contrast) @ max_biases)
        tests.append(_mixture_test(value, standard_errors, posterior, max_bias, is_adjusted))
    return tests


def _mixture_test(
    value: float,
    standard_errors: np.ndarray,
    posterior: np.ndarray,
    max_bias: float,
    is_adjusted: bool,
) -> HypothesisTests:
    """Test an estimate whose error is a mixture of normal distributions, plus a bounded bias."""

    def tail_probability(error: float) -> float:
        """Return the probability that the estimate is off by more than this, in either direction."""
        return float((posterior * 2 * special.ndtr(-error / standard_errors)).sum())

    largest_error = largest_where(
        lambda error: np.array(tail_probability(float(error)) > SIGNIFICANCE_LEVEL),
        np.array(3 * standard_errors.max()),
    )
    margin = float(largest_error) + max_bias
    return HypothesisTests.single(
        value,
        low=value - margin,
        high=value + margin,
        p_value=min(tail_probability(max(abs(value) - max_bias, 0)), 1),
        is_adjusted=is_adjusted,
    )


def _sampling_variance(
    shares: AdjustedShares,
    periods: np.ndarray,
    contrast: np.ndarray,
    binomial_variances: np.ndarray,
) -> float:
    """Return a coefficient's variance from sampling the labels and from adjusting for annotators.

    The first part is the larger of two estimates. Cochran and Armitage's binomial one holds with few
    labels, and the cluster-robust one holds if clusters span periods.
    """
    pairs = np.ix_(periods, periods)
    binomial = float(contrast**2 @ binomial_variances)
    cluster_robust = float(contrast @ shares.covariance[pairs] @ contrast)
    from_adjustment = float(contrast @ shares.adjustment_covariance[pairs] @ contrast)
    return max(binomial, cluster_robust) + max(from_adjustment, 0)


def _process_variances(contrast: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return a coefficient's variance from each AR(1) process, by autocorrelation and deviation.

    It is sd^2 * sum over periods i and j of contrast_i * contrast_j * autocorrelation^lag(i, j).
    """
    lags = np.abs(times[:, None] - times).round().astype(int)
    products_by_lag = np.bincount(lags.ravel(), np.outer(contrast, contrast).ravel())
    correlations_by_lag = _AUTOCORRELATIONS[:, None] ** np.arange(len(products_by_lag))
    unit_variances = correlations_by_lag @ products_by_lag
    return unit_variances[:, None] * _STANDARD_DEVIATIONS**2


def _process_posterior(
    shares: np.ndarray, design: np.ndarray, sampling_variances: np.ndarray
) -> np.ndarray:
    """Return the posterior probability of each AR(1) process, by autocorrelation and deviation.

    With X the design matrix and S the covariance of the shares under a process,

        restricted log likelihood = -(log |S| + log |X' inverse(S) X| + residual sum of squares) / 2
    """
    columns = np.column_stack([design, shares])
    products, log_determinant = _whitened_products(columns, design[:, 1], sampling_variances)
    information = products[..., :-1, :-1]
    cross_products = products[..., :-1, -1:]
    coefficients = np.linalg.solve(information, cross_products)
    residual_squares = products[..., -1, -1] - (cross_products * coefficients).sum(axis=(-2, -1))
    _, information_log_determinant = np.linalg.slogdet(information)
    log_likelihood = -(log_determinant + information_log_determinant + residual_squares) / 2
    # The grid of deviations is geometric, so a uniform prior weights each point by its value.
    prior = np.outer(_AUTOCORRELATION_PRIOR, _STANDARD_DEVIATIONS)
    return special.softmax(log_likelihood + np.log(prior))


def _whitened_products(
    columns: np.ndarray, times: np.ndarray, sampling_variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return C' inverse(S) C and log |S| for every process of the grid, by a Kalman filter.

    C is `columns`, with a row for each period. S is the covariance of the process plus the sampling
    variances. The filter never builds S, so its time is linear in the number of periods.
    """
    process_variance = _STANDARD_DEVIATIONS**2
    grid = (len(_AUTOCORRELATIONS), len(_STANDARD_DEVIATIONS))
    column_count = columns.shape[1]
    state = np.zeros((*grid, column_count))
    state_variance = np.broadcast_to(process_variance, grid)
    products = np.zeros((*grid, column_count, column_count))
    log_determinant = np.zeros(grid)
    gaps = np.diff(times, prepend=times[0]).round()
    for observed, sampling_variance, gap in zip(columns, sampling_variances, gaps, strict=True):
        # Predict this period from the one before.
        decay = _AUTOCORRELATIONS[:, None] ** gap
        state = state * decay[..., None]
        state_variance = decay**2 * state_variance + (1 - decay**2) * process_variance

        innovation = observed - state
        innovation_variance = state_variance + sampling_variance
        outer_product = innovation[..., None] * innovation[..., None, :]
        products += outer_product / innovation_variance[..., None, None]
        log_determinant += np.log(innovation_variance)

        # Update the state with this period's observation.
        gain = state_variance / innovation_variance
        state = state + gain[..., None] * innovation
        state_variance = state_variance * sampling_variance / innovation_variance
    return products, log_determinant
