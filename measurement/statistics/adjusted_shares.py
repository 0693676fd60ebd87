"""Preparing the groups' shares for comparison: adjusting them for annotators, with a covariance.

Every test works on the adjusted shares. The shares that are published are the unadjusted ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .annotator_effects import AnnotatorEffects, Votes, fit_annotator_effects
from .partition import Clustering, Partition, indicator_matrix
from .shares import PSEUDO_ERRORS, LabelledSample, ShareEstimates


@dataclass(frozen=True)
class AdjustedShares:
    """One emotion's shares, ready to be compared. Each array has a row for each group."""

    estimates: ShareEstimates
    """The unadjusted shares."""
    covariance: np.ndarray
    """Of the unadjusted shares. It is not diagonal if authors or near-duplicates span groups."""
    adjustments: np.ndarray
    """What the group's annotators, and any controls, add to its share. Only differences between
    groups are meaningful."""
    adjustment_covariance: np.ndarray
    """The covariance of the adjusted shares, minus `covariance`."""
    components: np.ndarray
    """Groups can be compared only if annotators link them, which gives them the same number here."""
    annotator_mix: np.ndarray
    """By group and annotator: the annotator's fraction of the labels. The last column is reviews."""

    @property
    def adjusted_share(self) -> np.ndarray:
        """Each group's share, less its adjustment."""
        return self.estimates.share - self.adjustments

    def correlation(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the correlation of the unadjusted shares of each pair of groups `a[i]`, `b[i]`.

        Each variance includes a pseudo-error, which keeps the correlation of two groups below 1.
        """
        sample_size = self.estimates.kish_sample_size
        with np.errstate(divide="ignore"):
            variances = self.covariance.diagonal() + PSEUDO_ERRORS / sample_size**2
        correlation = self.covariance[a, b] / np.sqrt(variances[a] * variances[b])
        return np.where(a == b, 1, np.clip(np.nan_to_num(correlation), -1, 1))

    def annotators_differ(self, groups: np.ndarray) -> np.ndarray:
        """Return whether the groups along the first axis differ in their mix of annotators."""
        mix_ranges = np.ptp(self.annotator_mix[groups], axis=0)
        return mix_ranges.max(axis=-1, initial=0) > 1e-9


def adjust_shares(
    estimates: ShareEstimates, sample: LabelledSample, votes: Votes | None, partition: Partition
) -> AdjustedShares:
    """Adjust the shares for their annotators, and estimate their covariance.

        adjusted share = share - sum over annotators of (fraction of the group's labels * effect)

    The covariance is a sandwich estimate for the shares and the effects together, clustered by
    author and by near-duplicate (Cameron, Gelbach and Miller, 2011). So it includes the uncertainty
    of the effects, and their correlation with the shares, which come from the same votes.

    Args:
        estimates: The result of `estimate_shares(sample, partition)`.
        sample: One emotion's labels and inclusion probabilities.
        votes: The votes behind the labels. With None, or with one annotator and no reviews, the
            adjustments are 0 and all groups can be compared.
        partition: The groups and the clusters.

    Returns:
        The input of `share_differences`, `omnibus_test` and `share_trend`.
    """
    fit = fit_effects(sample, votes, partition)
    meat_terms = [
        sign * _sandwich_meat(clustering, estimates.influence, fit)
        for clustering, sign in partition.signed_clusterings
    ]
    meat = np.sum(meat_terms, axis=0)
    group_count = partition.group_count
    of_shares = slice(None, group_count)
    of_effects = slice(group_count, None)
    covariance = meat[of_shares, of_shares]
    np.fill_diagonal(covariance, estimates.variance)
    if fit is None:
        return AdjustedShares(
            estimates=estimates,
            covariance=covariance,
            adjustments=np.zeros(group_count),
            adjustment_covariance=np.zeros_like(covariance),
            components=np.zeros(group_count),
            annotator_mix=np.zeros((group_count, 0)),
        )

    from_effects = fit.mix @ effect_covariance(fit, partition) @ fit.mix.T
    cross_covariance = meat[of_shares, of_effects] @ fit.inverse_information @ fit.mix.T
    return AdjustedShares(
        estimates=estimates,
        covariance=covariance,
        adjustments=fit.mix @ fit.effects,
        adjustment_covariance=from_effects - cross_covariance - cross_covariance.T,
        components=fit.components,
        annotator_mix=fit.mix,
    )


def effect_covariance(fit: AnnotatorEffects, partition: Partition) -> np.ndarray:
    """Return the cluster-robust covariance of the annotators' effects."""
    meat = np.zeros_like(fit.inverse_information)
    for clustering, sign in partition.signed_clusterings:
        distinct, clusters = np.unique(clustering.clusters_of(fit.rows), return_inverse=True)
        membership = indicator_matrix(clusters, len(distinct)).T
        totals = sparse.csr_array(membership @ fit.estimating_functions)
        meat += sign * (totals.T @ totals).toarray()
    bread = fit.inverse_information
    # On a few shared texts the annotators may all agree by chance, which makes the sandwich 0.
    return floor_covariance(bread @ meat @ bread, floor=fit.dispersion * bread)


def _vote_weights(votes: Votes, sample: LabelledSample, partition: Partition) -> np.ndarray:
    """Return, for each vote, the Hajek weight of its text in its group's share."""
    weights = partition.weighted(sample.design_weights)
    totals = partition.sum_by_group(weights, sample.labelled_rows)
    return partition.normalise(weights, totals)(votes.rows)


def fit_effects(
    sample: LabelledSample, votes: Votes | None, partition: Partition
) -> AnnotatorEffects | None:
    """Fit the annotators' effects to the votes on the sample. None if there is nothing to fit."""
    if votes is None:
        return None
    sampled_votes = votes.on_texts(sample.is_labelled)
    if not len(sampled_votes.rows):
        return None
    weights = _vote_weights(sampled_votes, sample, partition)
    return fit_annotator_effects(sampled_votes, sample.labels, weights, partition)


def _sandwich_meat(
    clustering: Clustering, influence: np.ndarray, fit: AnnotatorEffects | None
) -> np.ndarray:
    """Return T'T, where T has a row of totals for each cluster.

    T has a column of influence for each group, and then one of estimating functions for each
    effect. To save memory, it holds only the clusters that span groups or have votes. The others
    add only to the groups' own variances, so the caller must replace that part of the diagonal.
    """
    voted_clusters = clustering.clusters_of(fit.rows) if fit else np.zeros(0, int)
    spanning = clustering.cluster_of_further_cell
    if not fit and not len(spanning):
        return np.zeros((clustering.group_count, clustering.group_count))
    is_needed = np.zeros(clustering.cluster_count, bool)
    is_needed[spanning] = True
    is_needed[voted_clusters] = True
    row_of_cluster = np.cumsum(is_needed, dtype=np.int32) - 1
    row_count = int(row_of_cluster[-1]) + 1

    cells = np.concatenate([is_needed, np.ones(len(spanning), bool)])
    row_of_cell = np.concatenate([row_of_cluster[is_needed], row_of_cluster[spanning]])
    totals = sparse.csr_array(
        (clustering.cell_totals(influence)[cells], (row_of_cell, clustering.group_of_cell[cells])),
        (row_count, clustering.group_count),
    )
    if fit:
        text_count = len(voted_clusters)
        positions = (row_of_cluster[voted_clusters], np.arange(text_count))
        membership = sparse.csr_array((np.ones(text_count), positions), (row_count, text_count))
        totals = sparse.hstack([totals, membership @ fit.estimating_functions], format="csr")
    return (totals.T @ totals).toarray()


def floor_covariance(covariance: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Raise a covariance matrix so that it is at least `floor` in every direction."""
    shortfalls, directions = np.linalg.eigh(floor - covariance)
    return covariance + directions * np.maximum(shortfalls, 0) @ directions.T
