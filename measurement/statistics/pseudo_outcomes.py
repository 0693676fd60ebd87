"""Pseudo-outcomes: a number for every text, on which a regression is as unbiased as on its label.

This is design-based supervised learning (Egami, Hinck, Stewart and Wei, 2023):

    prediction = intercept + lambda * score
    pseudo-outcome = prediction + design weight * (label - prediction)

The design weight is 0 for a text without a label. The view `analysis_table` has the same formula.
Weights such as likes play no part in it, or one viral post would move every text's pseudo-outcome.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .shares import PSEUDO_ERRORS, LabelledSample


@dataclass(frozen=True)
class PseudoOutcomes:
    """One emotion's pseudo-outcomes. Their mean is the corpus's unweighted share, before it is clipped."""

    sample: LabelledSample
    score_coefficient: float
    """The lambda of the whole corpus's share."""

    @cached_property
    def rows(self) -> np.ndarray:
        """The labelled texts. Without any, there are no pseudo-outcomes."""
        return np.flatnonzero(self.sample.is_labelled)

    @cached_property
    def design_weights(self) -> np.ndarray:
        """For each of `rows`, 1 / inclusion probability."""
        return self.sample.design_weights(self.rows)

    @cached_property
    def intercept(self) -> float:
        """The mean of label - lambda * score in the sample, weighted by the design."""
        residuals = self.sample.labels[self.rows] - self._scaled_scores(self.rows)
        return float(np.average(residuals, weights=self.design_weights))

    def mean_squared_error(self) -> float:
        """Return that of the predictions, with one pseudo-error in case the sample shows none."""
        errors = self.sample.labels[self.rows] - self.intercept - self._scaled_scores(self.rows)
        return np.average(errors**2, weights=self.design_weights) + PSEUDO_ERRORS / len(errors)

    def values(self) -> np.ndarray:
        """Return every text's pseudo-outcome. That of a text that is not covered means nothing."""
        values = self.intercept + self._scaled_scores(slice(None))
        errors = self.sample.labels[self.rows] - values[self.rows]
        values[self.rows] += self.design_weights * errors
        return values

    def _scaled_scores(self, rows: np.ndarray | slice) -> np.ndarray:
        scores = self.sample.scores[rows]
        return self.score_coefficient * np.where(np.isnan(scores), 0, scores)
