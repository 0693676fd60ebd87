"""The slope of a share over time, allowing for autocorrelated variation between periods."""

from typing import Any

import numpy as np
from scipy import optimize, special

from ...core.statistics import LEAST_PERIODS_TO_TEST, LEVEL
from .adjusted_shares import Comparable
from .differences import Tested

_LEAST_PERIODS_TO_DESCRIBE = 3
_AUTOCORRELATIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 0.9, 0.97])
_PRIOR = np.array([1, 1, 1, 1, 1, 0.3, 0.1])
"""Near 1, any trend could be a slow drift, so the series itself has to show such persistence."""
_DEVIATIONS = np.geomspace(0.0005, 0.5, 40)
"""Of a period's true share from the line. The prior is uniform over their range."""


def share_trend(comparable: Comparable, times: np.ndarray) -> Tested | None:
    """Fits a line through the adjusted shares, each weighted by its effective number of labels.

    Besides sampling error, each period's true share may deviate from the line by a first-order
    autoregressive process. A short series cannot pin down that process, so the slope's variance is
    averaged over its posterior, from the restricted likelihood (Harville, 1974).

    Args:
        comparable: The periods' shares.
        times: Each group's time in periods, ascending. A group whose time is NaN is left out.

    Returns:
        None with under three periods. The interval and the p-value are NaN with under six, and
        where nothing links the annotators of some periods.
    """
    shares = comparable.shares
    used = np.flatnonzero(~np.isnan(shares.share) & ~np.isnan(times))
    if len(used) < _LEAST_PERIODS_TO_DESCRIBE:
        return None
    share, size, pairs = shares.share[used], shares.size[used], np.ix_(used, used)
    centred = times[used] - np.average(times[used], weights=size)
    weights = size * centred / (size * centred**2).sum()
    if np.ptp(comparable.components[used]):
        return Tested.untested(weights @ share, "unlinked annotators")
    adjusted, is_adjusted = comparable.adjusted[used], comparable.is_adjusted(used)
    slope = weights @ adjusted
    if len(used) < LEAST_PERIODS_TO_TEST:
        return Tested.untested(slope, "too few periods", is_adjusted)

    # Cochran and Armitage's variance holds with few labels, the other with clusters that span periods.
    pooled = (size @ share + 1) / (size.sum() + 2)
    binomial = pooled * (1 - pooled) / shares.worth[used]
    sampling = max(weights**2 @ binomial, weights @ comparable.covariance[pairs] @ weights)
    sampling += max(weights @ comparable.added_covariance[pairs] @ weights, 0)
    lags = np.abs(centred[:, None] - centred).round().astype(int)
    by_lag = np.bincount(lags.ravel(), np.outer(weights, weights).ravel())
    of_periods = _AUTOCORRELATIONS[:, None] ** np.arange(len(by_lag)) @ by_lag
    deviations = np.sqrt(sampling + of_periods[:, None] * _DEVIATIONS**2)
    posterior = _posterior(adjusted, centred, binomial)

    def beyond(distance: float) -> float:
        return float((posterior * 2 * special.ndtr(-distance / deviations)).sum())

    unknown = np.abs(weights) @ (shares.unknown[used] * np.maximum(share, 1 - share))
    reach: Any = optimize.brentq(lambda distance: beyond(distance) - LEVEL, 0, 3 * deviations.max())
    reach += unknown
    p_value = min(beyond(max(abs(slope) - unknown, 0)), 1)
    value, low, high, p_values = np.array([[slope], [slope - reach], [slope + reach], [p_value]])
    return Tested(value, low, high, p_values, np.array([is_adjusted]), [None])


def _posterior(shares: np.ndarray, times: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Over the grid of autocorrelations and deviations.

    A Kalman filter whitens the shares and the line's two columns for the whole grid at once.
    """
    autocorrelation, stationary = _AUTOCORRELATIONS[:, None], _DEVIATIONS**2
    shape = (len(autocorrelation), len(stationary))
    series = np.column_stack([np.ones(len(times)), times, shares])
    state, uncertainty = np.zeros((*shape, 3)), np.broadcast_to(stationary, shape)
    products, log_determinant = np.zeros((*shape, 3, 3)), np.zeros(shape)
    for observed, variance, gap in zip(
        series, variances, np.diff(times, prepend=times[0]), strict=True
    ):
        kept = autocorrelation**gap
        state, uncertainty = (
            state * kept[..., None],
            kept**2 * uncertainty + (1 - kept**2) * stationary,
        )
        innovation, total = observed - state, uncertainty + variance
        products += innovation[..., None] * innovation[..., None, :] / total[..., None, None]
        log_determinant += np.log(total)
        state = state + (uncertainty / total)[..., None] * innovation
        uncertainty = uncertainty * variance / total
    line, crossed = products[..., :2, :2], products[..., :2, 2:]
    residual = products[..., 2, 2] - (crossed * np.linalg.solve(line, crossed)).sum(axis=(-2, -1))
    log_likelihood = -(log_determinant + np.linalg.slogdet(line)[1] + residual) / 2
    return special.softmax(log_likelihood + np.log(np.outer(_PRIOR, _DEVIATIONS)))
