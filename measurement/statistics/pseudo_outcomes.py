"""Pseudo-outcomes: a number for every text, on which a regression is as unbiased as on its label.

This is design-based supervised learning (Egami, Hinck, Stewart and Wei, 2023):

    prediction = intercept + lambda * score
    pseudo-outcome = prediction + design weight * (label - prediction)

The design weight is 0 for a text without a label. The view `analysis_table` has the same formula.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .shares import LabelledSample


@dataclass(frozen=True)
class PseudoOutcomes:
    """One emotion's pseudo-outcomes. Their mean is the whole corpus's share, before it is clipped."""

    sample: LabelledSample
    score_coefficient: float
    """The lambda of the whole corpus's share."""
    text_weights: np.ndarray | None = None

    @cached_property
    def rows(self) -> np.ndarray:
        """The labelled texts."""
        return np.flatnonzero(self.sample.is_labelled)

    @cached_property
    def design_weights(self) -> np.ndarray:
        """For each of `rows`, 1 / inclusion probability, scaled to represent all covered texts."""
        inverses = self.sample.design_weights(self.rows)
        is_covered = self.sample.is_covered
        total = is_covered.sum() if self.text_weights is None else self.text_weights @ is_covered
        return inverses * total / (inverses @ self.weights_of(self.rows))

    @cached_property
    def intercept(self) -> float:
        """The weighted mean of label - lambda * score in the sample."""
        residuals = self.sample.labels[self.rows] - self._scaled_scores(self.rows)
        weights = self.design_weights * self.weights_of(self.rows)
        return float(np.average(residuals, weights=weights))

    @property
    def exist(self) -> bool:
        """Whether any text with a weight has a label, without which there are no pseudo-outcomes."""
        return bool(self.weights_of(self.rows).any())

    def weights_of(self, rows: np.ndarray) -> np.ndarray:
        """Return how much each of these texts counts in a share."""
        return np.ones(len(rows)) if self.text_weights is None else self.text_weights[rows]

    def values(self) -> np.ndarray:
        """Return every text's pseudo-outcome. That of a text that is not covered means nothing."""
        values = self.intercept + self._scaled_scores(slice(None))
        errors = self.sample.labels[self.rows] - values[self.rows]
        values[self.rows] += self.design_weights * errors
        return values

    def _scaled_scores(self, rows: np.ndarray | slice) -> np.ndarray:
        scores = self.sample.scores[rows]
        return self.score_coefficient * np.where(np.isnan(scores), 0, scores)
