"""The interval of a weighted share, such as the share of likes that went to angry posts."""

from dataclasses import replace

import numpy as np

from .partition import Partition, Rows
from .shares import LabelledSample, ShareEstimates, effective_sample_size, few_clusters_factor

_MIN_SAMPLE_SIZE = 0.9
"""A group whose labels are worth less than about one has no weighted share."""


@np.errstate(divide="ignore", invalid="ignore")
def with_finite_population_correction(
    estimates: ShareEstimates, sample: LabelledSample, partition: Partition
) -> ShareEstimates:
    """Return the estimates with the effective sample size of this corpus's own weights.

    `estimate_shares` treats the weights as random too, as a test between groups must. A viral post
    then widens the interval even if it has a label. Here each label's error is multiplied by
    sqrt(1 - inclusion probability), the finite population correction, so a text that was sure to be
    drawn adds none. With n the size from that variance, and N that of an unweighted census of the
    texts that have any weight,

        1 / effective sample size = 1 / n + 1 / N

    With equal weights, that is about the size of an unweighted share.
    """
    text_weights = partition.text_weights
    if text_weights is None:
        return estimates
    labelled = sample.labelled_rows
    weights = partition.weighted(sample.design_weights)
    hajek_weights = partition.normalise(weights, partition.sum_by_group(weights, labelled))

    def residuals(rows: Rows) -> np.ndarray:
        coefficients = partition.of_texts(estimates.score_coefficient, rows)
        predictions = coefficients * np.nan_to_num(sample.scores[rows])
        return np.nan_to_num(sample.labels[rows]) - predictions

    def corrected_weights(rows: Rows) -> np.ndarray:
        return hajek_weights(rows) * np.sqrt(1 - sample.inclusion_probabilities[rows])

    def expected_squares(rows: Rows) -> np.ndarray:
        inverses = sample.inverse_probabilities(rows, where=sample.is_covered[rows])
        return text_weights[rows] ** 2 * inverses * (1 - sample.inclusion_probabilities[rows])

    mean = partition.sum_by_group(lambda rows: hajek_weights(rows) * residuals(rows), labelled)
    influence = corrected_weights(slice(None)) * (residuals(slice(None)) - mean[partition.groups])
    variance = partition.cluster_robust_variances(influence, labelled)

    # The expected size counts against the sample a heavy text that it happened to miss.
    expected = partition.weight_by_group(sample.is_covered) ** 2
    expected /= partition.sum_by_group(expected_squares)
    realised = 1 / partition.duplicates.sum_of_squared_totals(corrected_weights, labelled)
    kish_size = np.minimum(expected, realised)

    totals = partition.sum_by_group(corrected_weights, labelled)
    fractions = partition.normalise(corrected_weights, totals)
    label_count = 1 / partition.duplicates.sum_of_squared_totals(fractions, labelled)
    cluster_count = partition.effective_cluster_counts(fractions, labelled)
    size = effective_sample_size(estimates.share, variance, kish_size)
    size *= np.nan_to_num(few_clusters_factor(label_count, cluster_count), nan=1)
    size = np.where(estimates.score_coefficient > 0, size, np.minimum(size, kish_size))

    inverse_size = np.where(np.isinf(kish_size), 0, 1 / size)
    inverse_size += 1 / partition.kish_size_of_census(text_weights > 0)
    share = np.where(inverse_size * _MIN_SAMPLE_SIZE > 1, np.nan, estimates.share)
    return replace(estimates, share=share, effective_sample_size=1 / inverse_size)
