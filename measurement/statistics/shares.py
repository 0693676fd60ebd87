"""An emotion's share in each group of texts, from a detector's scores and a random sample of labels.

This is prediction-powered inference with a tuned weight for the scores (Angelopoulos, Duchi and
Zrnic, 2023), and Korn and Graubard's (1998) interval, which holds for rare emotions too.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from ...core.statistics import LEVEL, exact_interval
from .partition import Partition, Rowwise, filled

MOST_UNREACHED = 0.1
"""With a larger part of its texts outside every sample, a group has no share."""
_MOST_SKIPPED = 0.05
"""Beyond it, the texts that were labelled are too unlike all texts to use scores."""
_LEAST_T = 2.5  # Scores must follow the labels this clearly to be used.
UNSEEN_ERRORS = 1.0  # Added to sums of squares: a few labels may show none of a detector's errors.


@dataclass(frozen=True)
class LabelledSample:
    """What is known of one emotion. Each array has a row for each text."""

    labels: np.ndarray
    """From 0 to 1. NaN where there is none that was drawn at random."""
    chances: np.ndarray
    """Of having such a label."""
    scores: np.ndarray
    """NaN where the detector learned from that label, and so cannot be checked by it."""
    skipped: np.ndarray | None = None
    """Drawn, but left unlabelled in a way that was not random."""

    def weights(self, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        return self.weights_of(~np.isnan(self.labels[rows]), rows)

    def weights_of(self, marked: np.ndarray, rows: slice | np.ndarray) -> np.ndarray:
        """Of these rows, for the marked ones among them."""
        chances = self.chances[rows]
        return np.divide(1, chances, out=np.zeros(len(chances)), where=marked & (chances > 0))

    @cached_property
    def counts(self) -> np.ndarray:
        """Whether a text has a label that weighs something."""
        return ~np.isnan(self.labels) & (self.chances > 0)

    @cached_property
    def slope(self) -> float:
        """The weight of the scores that leaves the least error. 0 if they do not clearly help."""
        rows = self.counts & ~np.isnan(self.scores)
        weights, scores, labels = self.weights(rows), self.scores[rows], self.labels[rows]
        if not rows.any() or not np.ptp(scores) or not np.ptp(labels):
            return 0.0
        (spread, joint), (_, own) = np.cov(scores, labels, aweights=weights, ddof=0)
        explained, size = joint**2 / (spread * own), weights.sum() ** 2 / (weights**2).sum()
        is_clear = joint > 0 and explained * (size - 2) > _LEAST_T**2 * (1 - explained)
        return float(joint / spread) if is_clear else 0.0


@dataclass(frozen=True)
class Shares:
    """Each array but the last has a value for each group."""

    share: np.ndarray
    """NaN where no labels support one."""
    worth: np.ndarray
    """The number of independent labels that would give this precision alone."""
    size: np.ndarray
    """What the weights and the near-duplicates leave of the number of labels."""
    unknown: np.ndarray
    """The part of the texts that the labels say nothing about."""
    errors: np.ndarray
    """What each text adds to its group's error."""

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        return self.widened(*exact_interval(self.share, self.worth))

    def widened(self, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The unknown texts may all have the emotion, or none of them."""
        return low * (1 - self.unknown), high * (1 - self.unknown) + self.unknown


def explained_share(scores: np.ndarray, labels: np.ndarray) -> float:
    """Of the labels' variance. Scores that run against the labels explain none."""
    if not len(labels) or not np.ptp(scores) or not np.ptp(labels):
        return 0.0
    return max(float(np.corrcoef(scores, labels)[0, 1]), 0) ** 2


@np.errstate(divide="ignore", invalid="ignore")
def estimate_shares(evidence: LabelledSample, partition: Partition) -> Shares:
    """Estimates each group's share, and the number of independent labels that it is worth.

    The estimate is the mean of slope times score over all texts, plus the sample's mean of
    what the labels exceed that by, weighted by the inverse chances. Where the scores do not narrow
    a group's interval, its labels stand alone.
    """
    groups, total = partition.groups, partition.total
    reached = evidence.chances > 0
    in_reach, weighed = total(reached), total(evidence.weights)
    weights = partition.normalised(evidence.weights, weighed)
    everyone = partition.normalised(reached.__getitem__, in_reach)
    size = _size(evidence, partition, weights, reached)
    caution = _caution(size, partition.effective_clusters(weights))

    def estimated(guesses: Rowwise) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean guess over all texts, plus the mean by which the labels exceed it."""

        def misses(rows: slice) -> np.ndarray:
            return _or_zero(evidence.labels[rows]) - guesses(rows)

        guessed = total(lambda rows: everyone(rows) * guesses(rows))
        missed = total(lambda rows: weights(rows) * misses(rows))
        errors = filled(
            len(groups),
            lambda rows: (
                everyone(rows) * (guesses(rows) - guessed[groups[rows]])
                + weights(rows) * (misses(rows) - missed[groups[rows]])
            ),
        )
        share, variance = np.clip(guessed + missed, 0, 1), partition.variances(errors)
        gain = (share * (1 - share) * size + UNSEEN_ERRORS) / (variance * size**2 + UNSEEN_ERRORS)
        return share, np.minimum(size * gain * caution, partition.sizes), errors

    skipped = np.zeros(partition.count)
    if (is_skipped := evidence.skipped) is not None:
        skipped = total(lambda rows: evidence.weights_of(is_skipped[rows], rows))
        skipped /= skipped + weighed
    share, worth, errors = estimated(lambda rows: np.zeros(rows.stop - rows.start))
    worth = np.minimum(worth, size * caution)
    if evidence.slope:
        helped = estimated(lambda rows: evidence.slope * _or_zero(evidence.scores[rows]))
        can_be_checked = (total(np.isnan(evidence.scores) & reached) == 0) & (
            skipped <= _MOST_SKIPPED
        )
        helps = can_be_checked & (helped[1] > worth) & (_width(*helped[:2]) < _width(share, worth))
        share, worth = np.where(helps, helped[0], share), np.where(helps, helped[1], worth)
        np.copyto(errors, helped[2], where=helps[groups])

    unreached = (partition.texts - in_reach) / partition.texts
    is_supported = (weighed > 0) & (unreached <= MOST_UNREACHED)
    unknown = 1 - (1 - unreached) * (1 - skipped)
    return Shares(np.where(is_supported, share, np.nan), worth, size, unknown, errors)


def _or_zero(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def _width(share: np.ndarray, worth: np.ndarray) -> np.ndarray:
    low, high = exact_interval(share, worth)
    return high - low


def _size(
    evidence: LabelledSample, partition: Partition, weights: Rowwise, reached: np.ndarray
) -> np.ndarray:
    """Kish's effective size. A text with a slight chance, or with many copies, counts against it
    also if it got no label.
    """
    total = partition.total
    inverses = total(lambda rows: evidence.weights_of(reached[rows], rows))
    unevenness = inverses * total(evidence.chances) / total(reached) ** 2
    of_the_sample = 1 / partition.duplicates.squares(weights)
    return np.min([of_the_sample, total(evidence.counts) / unevenness, partition.sizes], axis=0)


def _caution(size: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Few clusters tell little of how clusters differ."""

    def inflation(count: np.ndarray) -> np.ndarray:
        count = np.maximum(count, 2)
        return special.stdtrit(count - 1, 1 - LEVEL / 2) ** 2 * count / (count - 1)

    caution = np.minimum(inflation(size) / inflation(clusters), 1)
    return np.maximum(caution, np.minimum(clusters / size, 1))
