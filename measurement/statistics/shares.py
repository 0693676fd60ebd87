"""Estimating an emotion's share in each group, from a detector's scores and a sample of labels.

Start at `estimate_shares`, which states the estimator. As in survey sampling, a text is *covered*
if it could have been drawn: its inclusion probability is above 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ...core.statistics import SIGNIFICANCE_LEVEL, clopper_pearson_interval
from .partition import Partition, Rows, Support, as_rowwise, blocks, support_of

MAX_UNCOVERED_FRACTION = 0.1
"""A group has no share if a larger fraction of its texts could not have been sampled."""
_MAX_SKIPPED_FRACTION = 0.05
"""If a larger fraction of a group's sample was skipped, its share comes from the labels alone."""
_MIN_T_STATISTIC = 2.5
"""The scores are used only if their correlation with the labels has a larger t statistic."""
PSEUDO_ERRORS = 1.0
"""Added to each sum of squared residuals, as a small sample may show none of a detector's errors."""


@dataclass(frozen=True)
class LabelledSample:
    """The data for one emotion. Each array has a row for every text, whether sampled or not."""

    labels: np.ndarray
    """From 0 to 1, as the mean of the text's votes. NaN if it has no label from a random sample."""
    inclusion_probabilities: np.ndarray
    """The probability that the text would be in the sample. It is *covered* if this is above 0."""
    scores: np.ndarray
    """The detector's score. NaN if it was trained on the text's label, which would hide its error."""
    is_skipped: np.ndarray | None = None
    """Whether the text was drawn, but left unlabelled for a reason that may not be random."""

    @cached_property
    def is_labelled(self) -> np.ndarray:
        """Whether each text has a label that enters the estimate."""
        return ~np.isnan(self.labels) & self.is_covered

    @cached_property
    def is_covered(self) -> np.ndarray:
        """Whether each text could have been in the sample."""
        return self.inclusion_probabilities > 0

    @cached_property
    def labelled_rows(self) -> Support:
        """The rows outside which the design weights are 0."""
        return support_of(self.is_labelled)

    def design_weights(self, rows: Rows) -> np.ndarray:
        """Return the Horvitz-Thompson weights of these texts: 1 / probability, or 0 if unlabelled."""
        return self.inverse_probabilities(rows, where=~np.isnan(self.labels[rows]))

    def inverse_probabilities(self, rows: Rows, where: np.ndarray) -> np.ndarray:
        """Return 1 / probability for those of these texts that are covered and marked, or else 0."""
        probabilities = self.inclusion_probabilities[rows]
        zeros = np.zeros(len(probabilities))
        return np.divide(1, probabilities, out=zeros, where=where & (probabilities > 0))

    @cached_property
    def score_coefficient(self) -> float:
        """The coefficient of the scores in the estimator: lambda, in PPI++'s power tuning.

        It is the weighted least-squares slope of the labels on the scores, over the labelled texts
        of all groups: cov(score, label) / var(score). It is 0 unless the slope is positive and its
        t statistic is above 2.5.
        """
        rows = self.is_labelled & ~np.isnan(self.scores)
        scores = self.scores[rows]
        labels = self.labels[rows]
        if not rows.any() or not np.ptp(scores) or not np.ptp(labels):
            return 0.0
        weights = self.design_weights(rows)
        moments = np.cov(scores, labels, aweights=weights, ddof=0)
        score_variance, label_variance = moments.diagonal()
        covariance = moments[0, 1]
        r_squared = covariance**2 / (score_variance * label_variance)
        sample_size = weights.sum() ** 2 / (weights**2).sum()
        # t^2 = r^2 (n - 2) / (1 - r^2), multiplied out since r^2 may be 1.
        is_significant = r_squared * (sample_size - 2) > _MIN_T_STATISTIC**2 * (1 - r_squared)
        if covariance > 0 and is_significant:
            return float(covariance / score_variance)
        return 0.0


@dataclass(frozen=True)
class ShareEstimates:
    """One emotion's estimates. Each array has a row for each group, except for `influence`."""

    share: np.ndarray
    """The estimated share. NaN if the group has no labels, or too many uncovered texts."""
    effective_sample_size: np.ndarray
    """The size of a simple random sample that would be as precise. It is the column `worth`."""
    kish_sample_size: np.ndarray
    """The number of labels, discounted for unequal weights and near-duplicates. It depends only on
    which texts were labelled, not on their labels or scores."""
    unknown_fraction: np.ndarray
    """The fraction of texts that the sample does not represent: the uncovered and the skipped."""
    variance: np.ndarray
    """The share's cluster-robust variance."""
    influence: np.ndarray
    """For each text, its linearised contribution to the error of its group's share."""
    score_coefficient: np.ndarray
    """The lambda that the share was estimated with. It is 0 if the scores were not used."""

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper bounds of each share's 95% confidence interval.

        It is the Clopper-Pearson interval at the effective sample size (Korn and Graubard, 1998),
        which holds for rare emotions too. It is then widened to the worst case for the unknown
        fraction u of the texts, of which none or all may have the emotion:

            low * (1 - u)  to  high * (1 - u) + u
        """
        low, high = clopper_pearson_interval(self.share, self.effective_sample_size)
        known_fraction = 1 - self.unknown_fraction
        return low * known_fraction, high * known_fraction + self.unknown_fraction


@np.errstate(divide="ignore", invalid="ignore")
def estimate_shares(sample: LabelledSample, partition: Partition) -> ShareEstimates:
    """Estimate each group's share by prediction-powered inference.

    This is PPI++ (Angelopoulos, Duchi and Zrnic, 2023, arXiv:2311.01453) with survey weights.
    Within a group,

        share = mean over all covered texts of (lambda * score)
              + sum over the labelled texts of weight * (label - lambda * score)

    The first term is the detector's estimate, and the second corrects its bias. The weights are
    Hajek's: 1 / inclusion probability, scaled to sum to 1 in the group. All groups have the same
    lambda, `sample.score_coefficient`. But each is corrected by its own labels alone, so a detector
    that errs more in one group biases no comparison. The result is clipped to the range 0 to 1.
    If the partition weights its texts, those weights enter both means.

    With lambda = 0, the share is the weighted mean of the labels. A group keeps that estimate if
    the scores would not narrow its interval, if the detector was trained on some of its labels, or
    if over 5% of its sample was skipped.

    Args:
        sample: One emotion's labels, inclusion probabilities and scores.
        partition: The groups, and the clusters that the variance allows for.

    Returns:
        Each group's share and effective sample size, from which `interval()` gives its bounds.
    """
    estimator = _ShareEstimator(sample, partition)
    skipped_fraction = estimator.skipped_fraction()
    estimates = estimator.from_labels_alone()
    uses_scores = np.zeros(partition.group_count, bool)
    if sample.score_coefficient:
        with_scores = estimator.prediction_powered()
        trained_on_counts = partition.count_by_group(np.isnan(sample.scores) & sample.is_covered)
        uses_scores = (
            (trained_on_counts == 0)
            & (skipped_fraction <= _MAX_SKIPPED_FRACTION)
            & (with_scores.effective_sample_size > estimates.effective_sample_size)
            & (with_scores.interval_width() < estimates.interval_width())
        )
        with_scores.replace_groups(~uses_scores, estimates, partition)
        estimates = with_scores

    uncovered_fraction = partition.fraction_by_group(~sample.is_covered)
    has_share = (estimator.weight_totals > 0) & (uncovered_fraction <= MAX_UNCOVERED_FRACTION)
    return ShareEstimates(
        share=np.where(has_share, estimates.share, np.nan),
        effective_sample_size=estimates.effective_sample_size,
        kish_sample_size=estimator.kish_sample_size,
        unknown_fraction=1 - (1 - uncovered_fraction) * (1 - skipped_fraction),
        variance=estimates.variance,
        influence=estimates.influence,
        score_coefficient=uses_scores * sample.score_coefficient,
    )


@dataclass
class _Candidate:
    """The estimates at one value of lambda. The fields are as in `ShareEstimates`."""

    share: np.ndarray
    effective_sample_size: np.ndarray
    variance: np.ndarray
    influence: np.ndarray

    def interval_width(self) -> np.ndarray:
        low, high = clopper_pearson_interval(self.share, self.effective_sample_size)
        return high - low

    def replace_groups(self, where: np.ndarray, other: "_Candidate", partition: Partition) -> None:
        """Take the other candidate's estimates for the marked groups."""
        np.copyto(self.share, other.share, where=where)
        np.copyto(self.effective_sample_size, other.effective_sample_size, where=where)
        np.copyto(self.variance, other.variance, where=where)
        if where.any():
            np.copyto(self.influence, other.influence, where=where[partition.groups])


class _ShareEstimator:
    """The weights and sample sizes of each group, and the estimates that follow from them."""

    def __init__(self, sample: LabelledSample, partition: Partition) -> None:
        self.sample = sample
        self.partition = partition
        self.covered_weights = partition.weight_by_group(sample.is_covered)
        weights = partition.weighted(sample.design_weights)
        self.weight_totals = partition.sum_by_group(weights, sample.labelled_rows)
        # In a group, the Hajek weights sum to 1 over the labelled texts.
        self.hajek_weights = partition.normalise(weights, self.weight_totals)
        self.kish_sample_size = self._kish_sample_size()
        cluster_counts = partition.effective_cluster_counts(
            self.hajek_weights, sample.labelled_rows
        )
        self.few_clusters_factor = few_clusters_factor(self.kish_sample_size, cluster_counts)

    def from_labels_alone(self) -> _Candidate:
        """Estimate with lambda = 0, which gives the Hajek mean of the labels."""
        candidate = self._estimate(coefficient=0)
        # Without scores, the effective sample size may not exceed the Kish sample size.
        limit = self.kish_sample_size * self.few_clusters_factor
        candidate.effective_sample_size = np.minimum(candidate.effective_sample_size, limit)
        return candidate

    def prediction_powered(self) -> _Candidate:
        """Estimate with the tuned lambda."""
        return self._estimate(self.sample.score_coefficient)

    def skipped_fraction(self) -> np.ndarray:
        """Return the skipped texts' fraction of the total design weight of each group's sample."""
        is_skipped = self.sample.is_skipped
        if is_skipped is None:
            return np.zeros(self.partition.group_count)
        skipped_totals = self.partition.sum_by_group(
            self.partition.weighted(
                lambda rows: self.sample.inverse_probabilities(rows, where=is_skipped[rows])
            ),
            support_of(is_skipped),
        )
        return skipped_totals / (skipped_totals + self.weight_totals)

    def _estimate(self, coefficient: float) -> _Candidate:
        """Add the sample's mean residual to the mean prediction, where prediction = lambda * score.

        A text's influence has a term for each of the two means:

            (prediction - mean prediction) / covered texts + weight * (residual - mean residual)

        The first term treats the corpus as a sample of texts like its own. There is no finite
        population correction, so a share has a variance even if every text is labelled.
        """
        sample = self.sample
        partition = self.partition
        labelled = sample.labelled_rows

        def residuals(rows: Rows) -> np.ndarray:
            predictions = coefficient * _nan_to_zero(sample.scores[rows])
            return _nan_to_zero(sample.labels[rows]) - predictions

        mean_prediction, influence = self._mean_prediction(coefficient)
        mean_residual = partition.sum_by_group(
            lambda rows: self.hajek_weights(rows) * residuals(rows), labelled
        )
        for rows in blocks(len(influence), labelled):
            deviations = residuals(rows) - partition.of_texts(mean_residual, rows)
            influence[rows] += self.hajek_weights(rows) * deviations

        share = np.clip(mean_prediction + mean_residual, 0, 1)
        variance = partition.cluster_robust_variances(influence, None if coefficient else labelled)
        return _Candidate(share, self._effective_sample_size(share, variance), variance, influence)

    def _mean_prediction(self, coefficient: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's mean of lambda * score over its covered texts, and their influence."""
        sample = self.sample
        partition = self.partition
        if not coefficient:
            return np.zeros(partition.group_count), np.zeros(len(partition.groups))
        # To save memory, one array holds the scores and then the influence.
        values = np.where(sample.is_covered & ~np.isnan(sample.scores), sample.scores, 0.0)
        totals = np.where(self.covered_weights > 0, self.covered_weights, 1)
        mean_score = partition.sum_by_group(partition.weighted(values)) / totals
        factors = as_rowwise(
            partition.weighted(lambda rows: partition.of_texts(coefficient / totals, rows))
        )
        for rows in blocks(len(values)):
            values[rows] -= partition.of_texts(mean_score, rows)
            values[rows] *= factors(rows)
        values[~sample.is_covered] = 0
        return coefficient * mean_score, values

    def _effective_sample_size(self, share: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Return the size, reduced for few clusters, and at most that of labelling the whole group."""
        size = effective_sample_size(share, variance, self.kish_sample_size)
        return np.minimum(size * self.few_clusters_factor, self.partition.census_sample_size)

    def _kish_sample_size(self) -> np.ndarray:
        """Return Kish's effective sample size for each group, as the least of three versions.

        1. Of the realised sample: 1 / sum of squared weights, with near-duplicates as one unit.
        2. Of the design: labels / design effect, where the design effect is mean(1 / probability)
           * mean(probability) over the covered texts. So a text with a small probability counts
           against the sample even if it was not drawn.
        3. Of a census of the group. So a text with many copies lowers the size even if it was not
           drawn.
        """
        sample = self.sample
        partition = self.partition
        of_realised_sample = 1 / partition.duplicates.sum_of_squared_totals(
            self.hajek_weights, sample.labelled_rows
        )
        inverses = partition.weighted(
            lambda rows: sample.inverse_probabilities(rows, where=sample.is_covered[rows])
        )
        inverse_totals = partition.sum_by_group(partition.weighted(inverses))  # Of squared weights.
        probability_totals = partition.sum_by_group(sample.inclusion_probabilities)
        design_effect = inverse_totals * probability_totals / self.covered_weights**2
        of_design = partition.count_by_group(sample.is_labelled) / design_effect
        return np.min([of_realised_sample, of_design, partition.census_sample_size], axis=0)


def effective_sample_size(share: np.ndarray, variance: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return share * (1 - share) / variance (Korn and Graubard, 1998), made conservative.

    With n the Kish sample `size`, that ratio is n times a ratio of two sums of squares. One
    pseudo-error is added to both, so that it stays finite if the sample shows no error:

        n * (n * share * (1 - share) + 1) / (n^2 * variance + 1)
    """
    label_squares = share * (1 - share) * size + PSEUDO_ERRORS
    residual_squares = variance * size**2 + PSEUDO_ERRORS
    return size * (label_squares / residual_squares)


def few_clusters_factor(sample_size: np.ndarray, cluster_count: np.ndarray) -> np.ndarray:
    """Return the degrees-of-freedom adjustment of an effective sample size, from 0 to 1.

    A variance that comes from few clusters is itself uncertain. As in Korn and Graubard (1998), the
    factor is a ratio of squared t quantiles. It is at least clusters / sample size, at which each
    cluster counts as one label.
    """
    ratio = _small_sample_inflation(sample_size) / _small_sample_inflation(cluster_count)
    floor = np.minimum(cluster_count / sample_size, 1)
    return np.maximum(np.minimum(ratio, 1), floor)


def _small_sample_inflation(count: np.ndarray) -> np.ndarray:
    """Return the squared t quantile at count - 1 degrees of freedom, times Bessel's correction."""
    count = np.maximum(count, 2)
    return special.stdtrit(count - 1, 1 - SIGNIFICANCE_LEVEL / 2) ** 2 * count / (count - 1)


def _nan_to_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)
