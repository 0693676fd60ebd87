"""Testing for a linear trend in a share, allowing for autocorrelated variation between periods."""

import numpy as np
from scipy import special

from ...core.statistics import MIN_PERIODS_FOR_TREND, SIGNIFICANCE_LEVEL
from .adjusted_shares import AdjustedShares
from .bisection import largest_where
from .differences import HypothesisTests

_MIN_PERIODS_FOR_A_SLOPE = 3

# The grid of first-order autoregressive (AR(1)) processes by which true shares may leave the line.
_AUTOCORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97])
_AUTOCORRELATION_PRIOR = np.array([1, 1, 1, 1, 1, 0.3, 0.1])
"""Light near 1, where any trend could be a slow drift: the series has to show such persistence."""
_STANDARD_DEVIATIONS = np.geomspace(0.0005, 0.5, 40)
"""Of a period's true share around the line. The prior is uniform over their range."""


def share_trend(shares: AdjustedShares, times: np.ndarray) -> HypothesisTests | None:
    """Estimate and test the slope of the adjusted shares over time, by weighted least squares.

        adjusted share = intercept + slope * time + AR(1) deviation + sampling error

    Each period is weighted by its Kish sample size. The deviation is how far a period's true share
    lies from the line. A short series cannot pin down its standard deviation and autocorrelation,
    so the slope's error is a mixture of normal distributions over a grid of both. The mixture's
    weights are their posterior, from the restricted likelihood (Harville, 1974). The interval is
    widened to the worst case for the texts that the sample does not represent.

    Args:
        shares: One emotion's adjusted shares, with a group for each period.
        times: Each group's time in periods, ascending. A group whose time is NaN is left out.

    Returns:
        One test, whose `value` is the change in the share per period. It has no interval or p-value
        with under six periods, or if no annotators link some of them. None with under three.
    """
    estimates = shares.estimates
    periods = np.flatnonzero(~np.isnan(estimates.share) & ~np.isnan(times))
    if len(periods) < _MIN_PERIODS_FOR_A_SLOPE:
        return None
    share = estimates.share[periods]
    sample_size = estimates.kish_sample_size[periods]
    centred_times = times[periods] - np.average(times[periods], weights=sample_size)
    # The slope is this linear combination of the shares.
    contrast = sample_size * centred_times / (sample_size * centred_times**2).sum()
    if np.ptp(shares.components[periods]):
        unadjusted_slope = float(contrast @ share)
        return HypothesisTests.single(unadjusted_slope, untested_because="unlinked annotators")

    adjusted_share = shares.adjusted_share[periods]
    slope = float(contrast @ adjusted_share)
    is_adjusted = bool(shares.annotators_differ(periods))
    if len(periods) < MIN_PERIODS_FOR_TREND:
        return HypothesisTests.single(
            slope, is_adjusted=is_adjusted, untested_because="too few periods"
        )

    pooled_share = (sample_size @ share + 1) / (sample_size.sum() + 2)
    binomial_variances = (
        pooled_share * (1 - pooled_share) / estimates.effective_sample_size[periods]
    )
    sampling_variance = _sampling_variance(shares, periods, contrast, binomial_variances)
    standard_errors = np.sqrt(sampling_variance + _process_variances(contrast, centred_times))
    posterior = _process_posterior(adjusted_share, centred_times, binomial_variances)

    def tail_probability(error: float) -> float:
        """Return the probability that the slope is off by more than this, in either direction."""
        return float((posterior * 2 * special.ndtr(-error / standard_errors)).sum())

    largest_error = largest_where(
        lambda error: np.array(tail_probability(float(error)) > SIGNIFICANCE_LEVEL),
        np.array(3 * standard_errors.max()),
    )
    max_biases = estimates.unknown_fraction[periods] * np.maximum(share, 1 - share)
    max_slope_bias = float(np.abs(contrast) @ max_biases)
    margin = float(largest_error) + max_slope_bias
    min_absolute_slope = max(abs(slope) - max_slope_bias, 0)
    return HypothesisTests.single(
        slope,
        low=slope - margin,
        high=slope + margin,
        p_value=min(tail_probability(min_absolute_slope), 1),
        is_adjusted=is_adjusted,
    )


def _sampling_variance(
    shares: AdjustedShares,
    periods: np.ndarray,
    contrast: np.ndarray,
    binomial_variances: np.ndarray,
) -> float:
    """Return the slope's variance from sampling the labels and from adjusting for annotators.

    The first part is the larger of two estimates. Cochran and Armitage's binomial one holds with few
    labels, and the cluster-robust one holds if clusters span periods.
    """
    pairs = np.ix_(periods, periods)
    binomial = float(contrast**2 @ binomial_variances)
    cluster_robust = float(contrast @ shares.covariance[pairs] @ contrast)
    from_adjustment = float(contrast @ shares.adjustment_covariance[pairs] @ contrast)
    return max(binomial, cluster_robust) + max(from_adjustment, 0)


def _process_variances(contrast: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the slope's variance from each AR(1) process, by autocorrelation and deviation.

    It is sd^2 * sum over periods i and j of contrast_i * contrast_j * autocorrelation^lag(i, j).
    """
    lags = np.abs(times[:, None] - times).round().astype(int)
    products_by_lag = np.bincount(lags.ravel(), np.outer(contrast, contrast).ravel())
    correlations_by_lag = _AUTOCORRELATIONS[:, None] ** np.arange(len(products_by_lag))
    unit_variances = correlations_by_lag @ products_by_lag
    return unit_variances[:, None] * _STANDARD_DEVIATIONS**2


def _process_posterior(
    shares: np.ndarray, times: np.ndarray, sampling_variances: np.ndarray
) -> np.ndarray:
    """Return the posterior probability of each AR(1) process, by autocorrelation and deviation.

    With X the line's design matrix and S the covariance of the shares under a process,

        restricted log likelihood = -(log |S| + log |X' inverse(S) X| + residual sum of squares) / 2
    """
    columns = np.column_stack([np.ones(len(times)), times, shares])
    products, log_determinant = _whitened_products(columns, times, sampling_variances)
    information = products[..., :2, :2]
    cross_products = products[..., :2, 2:]
    coefficients = np.linalg.solve(information, cross_products)
    residual_squares = products[..., 2, 2] - (cross_products * coefficients).sum(axis=(-2, -1))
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
    gaps = np.diff(times, prepend=times[0])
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
