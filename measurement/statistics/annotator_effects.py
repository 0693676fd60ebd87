"""How much more often than the others each annotator finds an emotion, and how they mix in each group."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .partition import Partition

_WORKING_CORRELATION = 0.5
"""Of two votes on one text. It only weighs the evidence: the variance does not rely on it."""


@dataclass(frozen=True)
class Votes:
    """The single votes on one emotion. Each array has a row for each vote."""

    rows: np.ndarray
    """The text that it is on."""
    annotators: np.ndarray
    """Numbered from 0."""
    values: np.ndarray
    parts: np.ndarray
    """Its weight in the mean of its text's votes. 0 for one that others overrule."""

    def on(self, is_wanted: np.ndarray) -> "Votes":
        """Those on the marked texts."""
        kept = is_wanted[self.rows]
        return Votes(*(each[kept] for each in vars(self).values()))


@dataclass(frozen=True)
class AnnotatorEffects:
    """The last effect is that of reviews: the mean by which a review exceeds the votes it replaces."""

    effects: np.ndarray
    mix: np.ndarray
    """For each group and effect, the part of the group's labels that has it."""
    components: np.ndarray
    """Two groups have one number if annotators, or texts that annotators share, link them."""
    rows: np.ndarray
    """The texts with votes."""
    scores: sparse.csr_array
    """What each of those texts adds to the estimating equations."""
    inverse_information: np.ndarray
    model_variance: float
    """Times `inverse_information`, the effects' covariance if the working model held."""


def annotator_effects(
    votes: Votes, labels: np.ndarray, weights: np.ndarray, partition: Partition
) -> AnnotatorEffects | None:
    """Regresses the votes on group and annotator, by generalised estimating equations.

    Two annotators are compared on the texts that both labelled, and within the groups in which both
    worked (Liang and Zeger, 1986, with an exchangeable working correlation). The equations are solved
    here because the design is rank-deficient whenever nothing links two annotators.

    Args:
        votes: Those on the texts whose labels count.
        labels: Each text's label. It differs from the mean of its votes if a review replaced them.
        weights: Each vote's text's weight in its group's share. A group's texts add up to one.
        partition: The groups and the near-duplicates.

    Returns:
        None if one annotator gave every label.
    """
    rows, text = np.unique(votes.rows, return_inverse=True)
    names, annotator = np.unique(votes.annotators, return_inverse=True)
    review_changes = labels[rows] - np.bincount(text, votes.parts * votes.values)
    is_changed = np.abs(review_changes) > 1e-9
    if len(names) < 2 and not is_changed.any():
        return None
    by_text, by_annotator = _indicator(text, len(rows)), _indicator(annotator, len(names))
    by_group = _indicator(partition.groups[votes.rows], partition.count)
    _, copy, copies = np.unique(
        partition.duplicate_of(rows), return_inverse=True, return_counts=True
    )
    once = 1 / copies[copy]  # Near-duplicates weigh as one text.
    precision = _working_precision(by_text, once)

    group_weights = np.maximum((by_group.T @ precision @ by_group).diagonal(), 1e-12)
    crossed = by_group.T @ precision @ by_annotator
    group_means = sparse.diags_array(1 / group_weights) @ crossed
    information = (by_annotator.T @ precision @ by_annotator - crossed.T @ group_means).toarray()
    inverse = _pseudo_inverse(information)
    weighted = precision @ votes.values
    effects = inverse @ (by_annotator.T @ weighted - group_means.T @ (by_group.T @ weighted))
    rest = votes.values - effects[annotator]
    residuals = precision @ (rest - by_group @ (by_group.T @ (precision @ rest) / group_weights))
    scores = by_text.T @ sparse.diags_array(residuals) @ by_annotator
    scores -= sparse.diags_array(by_text.T @ residuals) @ group_means[partition.groups[rows]]

    reviewed = once * is_changed
    review_weight = max(reviewed.sum(), 1)
    review_effect = reviewed @ review_changes / review_weight
    mix = by_group.T @ sparse.diags_array(weights * votes.parts)
    rate = (votes.values.sum() + 1) / (len(votes.values) + 2)
    return AnnotatorEffects(
        effects=np.append(effects, review_effect),
        mix=np.column_stack([(mix @ by_annotator).toarray(), mix @ is_changed[text].astype(float)]),
        components=_linked_groups(by_group.T @ by_annotator),
        rows=rows,
        scores=sparse.csr_array(
            sparse.hstack(
                [scores, sparse.csr_array((reviewed * (review_changes - review_effect))[:, None])]
            )
        ),
        inverse_information=sparse.block_diag([inverse, [[1 / review_weight]]]).toarray(),
        model_variance=rate * (1 - rate) * (1 - _WORKING_CORRELATION),
    )


def _indicator(codes: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.csr_array(
        (np.ones(len(codes)), (np.arange(len(codes)), codes)), (len(codes), count)
    )


def _working_precision(by_text: sparse.csr_array, text_weights: np.ndarray) -> sparse.csr_array:
    """The inverse of the votes' working correlation matrix, up to a factor."""
    shrinkage = _WORKING_CORRELATION / (1 + (by_text.sum(axis=0) - 1) * _WORKING_CORRELATION)
    within = by_text @ sparse.diags_array(text_weights * shrinkage) @ by_text.T
    return sparse.csr_array(sparse.diags_array(by_text @ text_weights) - within)


def _pseudo_inverse(information: np.ndarray) -> np.ndarray:
    """With an absolute cut-off, as the matrix is all rounding noise if no annotators are linked."""
    values, vectors = np.linalg.eigh(information)
    kept = values > 1e-6
    return vectors[:, kept] / values[kept] @ vectors[:, kept].T


def _linked_groups(votes_by_group_and_annotator: sparse.csr_array) -> np.ndarray:
    links = votes_by_group_and_annotator
    graph = sparse.block_array([[None, links], [links.T, None]])
    return connected_components(graph, directed=False)[1][: links.shape[0]]  # pyright: ignore[reportOptionalSubscript]
