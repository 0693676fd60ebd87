"""Estimating how much more often each annotator finds an emotion than the others do.

Annotators often differ more than groups do. If two groups were labelled by different people,
`adjusted_shares` subtracts these effects before the groups are compared.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .partition import Partition, indicator_matrix

_WORKING_CORRELATION = 0.5
"""The assumed correlation of two votes on one text. The sandwich variance holds if it is wrong."""


@dataclass(frozen=True)
class Votes:
    """The annotators' individual votes on one emotion. Each array has a row for each vote."""

    rows: np.ndarray
    """The row of the text that was voted on."""
    annotators: np.ndarray
    """The annotator, numbered from 0."""
    values: np.ndarray
    """1 if the emotion is present, and 0 if not."""
    weights_in_label: np.ndarray
    """The vote's weight in the mean of its text's votes. 0 if other votes take precedence."""

    def on_texts(self, is_included: np.ndarray) -> "Votes":
        """Return the votes on the marked texts. The mask has a row for each text."""
        kept = is_included[self.rows]
        return Votes(
            self.rows[kept], self.annotators[kept], self.values[kept], self.weights_in_label[kept]
        )


@dataclass(frozen=True)
class AnnotatorEffects:
    """The fitted effects, with the parts of their sandwich variance."""

    effects: np.ndarray
    """An additive effect for each annotator, and a last one for reviews. Only contrasts between
    linked annotators are identified."""
    mix: np.ndarray
    """By group and effect: the weighted fraction of the group's labels that the effect is in."""
    components: np.ndarray
    """Each group's connected component. Groups that share an annotator are connected."""
    rows: np.ndarray
    """The rows of the texts that have votes."""
    text_mix: sparse.csr_array
    """By text in `rows` and effect: the fraction of the text's label that the effect is in."""
    estimating_functions: sparse.csr_array
    """By text in `rows` and effect: the text's term in the estimating equations."""
    inverse_information: np.ndarray
    """The pseudo-inverse of the effects' information matrix, which is the sandwich's bread."""
    dispersion: float
    """Times `inverse_information`, it gives the effects' covariance under the working model."""


def fit_annotator_effects(
    votes: Votes, labels: np.ndarray, text_weights: np.ndarray, partition: Partition
) -> AnnotatorEffects | None:
    """Regress the votes on group and annotator, by generalised estimating equations (GEE).

    The model is linear, and the votes on one text have an exchangeable working correlation (Liang
    and Zeger, 1986):

        expected vote = the group's mean + the annotator's effect

    So two annotators are compared on the texts that both labelled, and within the groups in which
    both worked. Reviews get one more effect: the mean of review - mean vote, over the texts whose
    label a review changed.

    Args:
        votes: The votes on the labelled texts of the sample.
        labels: Each text's label. It differs from the mean of its votes if a review replaced them.
        text_weights: For each vote, the Hajek weight of its text in its group's share.
        partition: The groups and the near-duplicates.

    Returns:
        The effects, or None if one annotator gave every vote and no review changed a label.
    """
    rows, text_of_vote = np.unique(votes.rows, return_inverse=True)
    annotators, annotator_of_vote = np.unique(votes.annotators, return_inverse=True)
    mean_votes = np.bincount(text_of_vote, votes.weights_in_label * votes.values)
    review_changes = labels[rows] - mean_votes
    is_changed = np.abs(review_changes) > 1e-9
    if len(annotators) < 2 and not is_changed.any():
        return None

    design = _Design(
        by_text=indicator_matrix(text_of_vote, len(rows)),
        by_annotator=indicator_matrix(annotator_of_vote, len(annotators)),
        by_group=indicator_matrix(partition.groups[votes.rows], partition.group_count),
        annotator_of_vote=annotator_of_vote,
        group_of_text=partition.groups[rows],
    )
    duplicate_weights = _duplicate_weights(rows, partition)
    of_annotators = _fit_gee(votes.values, design, duplicate_weights)
    of_reviews = _fit_mean(review_changes, duplicate_weights * is_changed)

    group_weights = design.by_group.T @ sparse.diags_array(text_weights * votes.weights_in_label)
    annotator_mix = (group_weights @ design.by_annotator).toarray()
    review_mix = group_weights @ is_changed[text_of_vote].astype(float)
    text_mix = design.by_text.T @ sparse.diags_array(votes.weights_in_label) @ design.by_annotator
    # Laplace's rule of succession keeps the variance above 0 if all votes are the same.
    positive_rate = (votes.values.sum() + 1) / (len(votes.values) + 2)
    return AnnotatorEffects(
        effects=np.append(of_annotators.effects, of_reviews.effects),
        mix=np.column_stack([annotator_mix, review_mix]),
        components=_connected_groups(design),
        rows=rows,
        text_mix=sparse.csr_array(sparse.hstack([text_mix, is_changed[:, None].astype(float)])),
        estimating_functions=sparse.csr_array(
            sparse.hstack([of_annotators.estimating_functions, of_reviews.estimating_functions])
        ),
        inverse_information=sparse.block_diag(
            [of_annotators.inverse_information, of_reviews.inverse_information]
        ).toarray(),
        dispersion=positive_rate * (1 - positive_rate) * (1 - _WORKING_CORRELATION),
    )


@dataclass(frozen=True)
class _Design:
    """The design of the regression. Each `by_` matrix has a row of indicators for each vote."""

    by_text: sparse.csr_array
    by_annotator: sparse.csr_array
    by_group: sparse.csr_array
    annotator_of_vote: np.ndarray
    group_of_text: np.ndarray


@dataclass(frozen=True)
class _Fit:
    """Some of the effects. The fields are as in `AnnotatorEffects`."""

    effects: np.ndarray
    estimating_functions: sparse.csr_array
    inverse_information: np.ndarray


def _fit_gee(values: np.ndarray, design: _Design, text_weights: np.ndarray) -> _Fit:
    """Solve for the annotators' effects by generalised least squares, without the groups' means.

    With A and G the indicators of annotator and group, W the working precision and y the votes, the
    groups' means are partialled out:

        M = inverse(G'WG) G'WA
        effects = pseudo-inverse(A'WA - A'WG M) (A'Wy - M'G'Wy)

    No library's solver is used, because the design is rank-deficient whenever nothing links two
    annotators.
    """
    by_text = design.by_text
    by_annotator = design.by_annotator
    by_group = design.by_group
    precision = _working_precision(by_text, text_weights)

    # G'WG is diagonal, since a text is in one group. The floor is for groups without votes.
    group_information = np.maximum((by_group.T @ precision @ by_group).diagonal(), 1e-12)
    cross_information = by_group.T @ precision @ by_annotator
    projection = sparse.diags_array(1 / group_information) @ cross_information
    information = by_annotator.T @ precision @ by_annotator - cross_information.T @ projection
    inverse_information = _pseudo_inverse(information.toarray())
    weighted_votes = precision @ values
    effects = inverse_information @ (
        by_annotator.T @ weighted_votes - projection.T @ (by_group.T @ weighted_votes)
    )

    adjusted_votes = values - effects[design.annotator_of_vote]
    group_means = by_group.T @ (precision @ adjusted_votes) / group_information
    residuals = precision @ (adjusted_votes - by_group @ group_means)
    text_residuals = by_text.T @ residuals
    estimating_functions = by_text.T @ sparse.diags_array(residuals) @ by_annotator
    estimating_functions -= sparse.diags_array(text_residuals) @ projection[design.group_of_text]
    return _Fit(effects, estimating_functions, inverse_information)


def _fit_mean(values: np.ndarray, weights: np.ndarray) -> _Fit:
    """Fit one effect as a weighted mean, whose total weight is taken to be at least 1."""
    total_weight = max(weights.sum(), 1)
    mean = weights @ values / total_weight
    estimating_function = weights * (values - mean)
    return _Fit(
        effects=np.array([mean]),
        estimating_functions=sparse.csr_array(estimating_function[:, None]),
        inverse_information=np.array([[1 / total_weight]]),
    )


def _duplicate_weights(rows: np.ndarray, partition: Partition) -> np.ndarray:
    """Weight these texts so that each cluster of near-duplicates among them counts as one text."""
    clusters = partition.duplicates.clusters_of(rows)
    _, cluster_of_text, cluster_sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    return 1 / cluster_sizes[cluster_of_text]


def _working_precision(by_text: sparse.csr_array, text_weights: np.ndarray) -> sparse.csr_array:
    """Return the inverse of the votes' working correlation matrix, weighted by text.

    For the m votes on a text, with correlation r, the inverse is proportional to I - J * r /
    (1 + (m - 1) * r), where J is all ones. The common factor 1 / (1 - r) is left to the dispersion.
    """
    vote_counts = by_text.sum(axis=0)
    shrinkage = _WORKING_CORRELATION / (1 + (vote_counts - 1) * _WORKING_CORRELATION)
    within_text = by_text @ sparse.diags_array(text_weights * shrinkage) @ by_text.T
    return sparse.csr_array(sparse.diags_array(by_text @ text_weights) - within_text)


def _pseudo_inverse(information: np.ndarray) -> np.ndarray:
    """Return the pseudo-inverse of a symmetric matrix.

    The cut-off is absolute, unlike numpy's: without linked annotators, the matrix is all rounding
    noise.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(information)
    kept = eigenvalues > 1e-6
    return eigenvectors[:, kept] / eigenvalues[kept] @ eigenvectors[:, kept].T


def _connected_groups(design: _Design) -> np.ndarray:
    """Return each group's component in the bipartite graph of groups and their annotators."""
    # Slow to import, and one annotator needs none.
    from scipy.sparse.csgraph import connected_components

    vote_counts = design.by_group.T @ design.by_annotator
    graph = sparse.block_array([[None, vote_counts], [vote_counts.T, None]])
    _, components = connected_components(graph, directed=False)
    group_count = vote_counts.shape[0]  # pyright: ignore[reportOptionalSubscript]
    return components[:group_count]
