"""Testing whether a batch's mean differs from the means of the batches before it.

It is a random-effects comparison. Batches of real texts differ by more than sampling explains, so
the variance between the earlier ones is added to the new one's (DerSimonian and Laird, 1986).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

MIN_TEXTS = 50
"""The fewest texts, without their copies, that make a batch."""
EARLIER_BATCHES = 28
"""How many batches a new one is compared with: four weeks of daily ones."""
ALPHA = 0.002
"""The probability of a false alert in one batch, over all its features."""
_ALPHA_SHARE_OF_TEXT_FEATURES = 0.1
_MIN_EFFECT = 0.15
"""In standard deviations of the texts. In a large batch, far smaller changes are significant."""
_BATCHES_OF_A_NEW_LEVEL = 3
_PRIOR_DEGREES_OF_FREEDOM = 5
"""Without them, nothing could be significant after two or three batches that happen to differ."""


@dataclass(frozen=True)
class Summary:
    """One feature in one batch."""

    texts: int
    mean: float
    variance: float
    """Among the texts."""
    design_effect: float
    """By how much its clusters, such as authors, multiply the variance of the mean."""
    clusters: float
    """Their effective number."""

    @property
    def effective_texts(self) -> float:
        """The size of a simple random sample that is as precise."""
        return self.texts / self.design_effect


@dataclass(frozen=True)
class Comparison:
    """The test of one feature of a new batch."""

    mean: float
    earlier_mean: float
    p_value: float
    direction: int
    """1 if it rose, -1 if it fell, and 0 if it has not moved."""
    is_new: bool
    """Whether it moved, and the last batch had not already moved as far."""


def summarise(values: np.ndarray, clusters: np.ndarray) -> Summary | None:
    """Summarise a feature's values, without the NaNs. Return None if too few are left."""
    is_known = ~np.isnan(values)
    values = values[is_known].astype(float)
    _, clusters, sizes = np.unique(clusters[is_known], return_inverse=True, return_counts=True)
    if len(values) < MIN_TEXTS / 2 or len(sizes) < 2:
        return None
    deviations = values - values.mean()
    squares = float((deviations**2).sum())
    effective_clusters = sizes.sum() ** 2 / (sizes**2).sum()
    cluster_squares = (np.bincount(clusters, deviations) ** 2).sum()
    cluster_squares *= effective_clusters / (effective_clusters - 1)
    return Summary(
        texts=len(values),
        mean=float(values.mean()),
        variance=squares / (len(values) - 1),
        design_effect=max(1.0, float(cluster_squares / squares)) if squares else 1.0,
        clusters=float(effective_clusters),
    )


def significance_levels(score_count: int, text_feature_count: int) -> tuple[float, float]:
    """Divide `ALPHA` by Bonferroni's rule: the level of each score, and of each other feature."""
    for_texts = ALPHA * _ALPHA_SHARE_OF_TEXT_FEATURES
    return (ALPHA - for_texts) / max(score_count, 1), for_texts / max(text_feature_count, 1)


def compare(
    new: Summary, earlier: Sequence[Summary], directions: Sequence[int], level: float
) -> Comparison:
    """Test a feature of a new batch.

    Args:
        new: The feature in the new batch.
        earlier: The feature in at least one earlier batch, oldest first.
        directions: The `Comparison.direction` that each of those had.
        level: The significance level.
    """
    earlier_mean, p_value, direction = _test(new, _usual_batches(earlier, directions), level)
    goes_on = direction != 0 and directions[-1] == direction
    is_new = _test(new, earlier[-1:], level)[2] == direction if goes_on else direction != 0
    return Comparison(new.mean, earlier_mean, p_value, direction, is_new)


def _usual_batches(earlier: Sequence[Summary], directions: Sequence[int]) -> list[Summary]:
    """Leave out the batches that moved. Several in a row that moved alike start a new level."""
    run = _BATCHES_OF_A_NEW_LEVEL
    ends = [
        end for end in range(run, len(earlier) + 1) if abs(sum(directions[end - run : end])) == run
    ]
    end = ends[-1] if ends else 0
    unmoved = [
        each for each, moved in zip(earlier[end:], directions[end:], strict=True) if not moved
    ]
    return [*earlier[max(end - run, 0) : end], *unmoved] or list(earlier)


def _test(new: Summary, usual: Sequence[Summary], level: float) -> tuple[float, float, int]:
    """Return the usual batches' mean, the p-value of the new one, and its direction."""
    sizes = np.array([each.effective_texts for each in usual])
    means = np.array([each.mean for each in usual])
    variance = float(np.average([each.variance for each in usual], weights=sizes))
    between = _variance_between(means, sizes, variance)
    mean_variances = variance / sizes + between
    weights = 1 / mean_variances if mean_variances.all() else sizes
    usual_mean = float(np.average(means, weights=weights))
    usual_error = float((weights**2 * mean_variances).sum() / weights.sum() ** 2)

    # A rare emotion's scores are skewed. A rise then needs the larger variance that comes with it,
    # and a fall must not be credited with the smaller one.
    text_variance = max(variance, (variance + new.variance) / 2)
    error = text_variance / new.effective_texts + between + usual_error
    difference = new.mean - usual_mean
    # Scores are stored in single precision, so equal ones may differ by their rounding.
    if abs(difference) < 1e-6:
        return usual_mean, 1.0, 0
    clusters = min(new.clusters, sum(each.clusters for each in usual))
    statistic = abs(difference) / np.sqrt(error) if error else np.inf
    # Satterthwaite's degrees of freedom, as both parts of the error are estimated.
    between_share = between / error if error else 0
    between_freedom = len(usual) - 1 + _PRIOR_DEGREES_OF_FREEDOM
    freedom = 1 / (between_share**2 / between_freedom + (1 - between_share) ** 2 / (clusters - 1))
    p_value = float(2 * stdtr(freedom, -statistic))
    has_moved = p_value < level and abs(difference) >= _MIN_EFFECT * np.sqrt(variance)
    return usual_mean, p_value, int(np.sign(difference)) if has_moved else 0


def _variance_between(means: np.ndarray, sizes: np.ndarray, variance: float) -> float:
    """Estimate the variance of the batches' true means, by the method of moments."""
    if len(means) < 2:
        return 0.0
    squares = (sizes * (means - np.average(means, weights=sizes)) ** 2).sum()
    excess = squares - (len(means) - 1) * variance
    return max(0.0, float(excess / (sizes.sum() - (sizes**2).sum() / sizes.sum())))
