"""The groups' shares made comparable: adjusted for their annotators, and with their covariance."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .annotator_effects import AnnotatorEffects, Votes, annotator_effects
from .partition import Cells, Partition
from .shares import UNSEEN_ERRORS, LabelledSample, Shares


@dataclass(frozen=True)
class Comparable:
    """Each array has a row for each group, and each matrix a column too."""

    shares: Shares
    covariance: np.ndarray
    """Of the plain shares. It is not diagonal where authors or near-duplicates span groups."""
    adjustments: np.ndarray
    """What each group's mix of annotators adds to its share. Only their differences mean anything."""
    added_covariance: np.ndarray
    """What estimating the adjustments adds."""
    components: np.ndarray
    """Only groups with the same number can be compared."""
    mix: np.ndarray
    """For each group, its annotators' parts."""

    @property
    def adjusted(self) -> np.ndarray:
        return self.shares.share - self.adjustments

    def correlation(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Of the plain shares of these pairs. One unseen error in each group keeps it from 1."""
        with np.errstate(divide="ignore"):
            variances = self.covariance.diagonal() + UNSEEN_ERRORS / self.shares.size**2
        found = self.covariance[a, b] / np.sqrt(variances[a] * variances[b])
        return np.where(a == b, 1, np.clip(np.nan_to_num(found), -1, 1))

    def is_adjusted(self, groups: np.ndarray) -> np.ndarray:
        """Whether the groups along the first axis differ in their annotators."""
        return np.ptp(self.mix[groups], axis=0).max(axis=-1, initial=0) > 1e-9


def comparable_shares(
    shares: Shares, evidence: LabelledSample, votes: Votes | None, partition: Partition
) -> Comparable:
    """Adjusts the shares for the annotators who gave `votes`, and finds their joint covariance.

    The covariance is the cluster-robust one of the shares and the annotators' effects together, by
    author and by near-duplicate (Cameron, Gelbach and Miller, 2011).
    """
    count, effects = partition.count, None
    if votes and len((votes := votes.on(evidence.counts)).rows):
        weights = vote_weights(votes, evidence, partition)
        effects = annotator_effects(votes, evidence.labels, weights, partition)
    joint = np.sum(
        [sign * _products(cells, shares.errors, effects) for cells, sign in partition.ways], axis=0
    )
    covariance = joint[:count, :count]
    np.fill_diagonal(covariance, partition.variances(shares.errors))
    if not effects:
        none = np.zeros(count)
        return Comparable(
            shares, covariance, none, np.zeros_like(covariance), none, np.zeros((count, 0))
        )

    inverse, mix = effects.inverse_information, effects.mix
    # A few shared texts may all agree by chance, so the working model's variance is the least.
    own = _at_least(inverse @ joint[count:, count:] @ inverse, effects.model_variance * inverse)
    crossed = joint[:count, count:] @ inverse @ mix.T
    added = mix @ own @ mix.T - crossed - crossed.T
    return Comparable(shares, covariance, mix @ effects.effects, added, effects.components, mix)


def vote_weights(votes: Votes, evidence: LabelledSample, partition: Partition) -> np.ndarray:
    """The weight of each vote's text in its group's share."""
    return (
        evidence.weights(votes.rows)
        / partition.total(evidence.weights)[partition.groups[votes.rows]]
    )


def _products(cells: Cells, errors: np.ndarray, effects: AnnotatorEffects | None) -> np.ndarray:
    """Sums over the units, of the products of their errors in each group and their scores.

    The groups' own variances are incomplete, as only units that span groups or have votes are read.
    """
    voting = cells.unit[cells.of_text[effects.rows]] if effects else np.zeros(0, int)
    wanted = cells.spanning.copy()
    wanted[voting] = True
    kept, units = np.flatnonzero(wanted[cells.unit]), len(wanted)
    sums = cells.sums(errors.__getitem__)[kept] if len(kept) else np.zeros(0)
    columns = sparse.csr_array((sums, (cells.unit[kept], cells.group[kept])), (units, cells.count))
    if effects:
        adding = sparse.csr_array(
            (np.ones(len(voting)), (voting, np.arange(len(voting)))), (units, len(voting))
        )
        columns = sparse.hstack([columns, adding @ effects.scores], format="csr")
    return (columns.T @ columns).toarray()


def _at_least(covariance: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A covariance that is no smaller than either in any direction."""
    values, vectors = np.linalg.eigh(floor - covariance)
    return covariance + vectors * np.maximum(values, 0) @ vectors.T
