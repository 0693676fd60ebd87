"""Adjusting the groups' shares for controls, by linear regression on the pseudo-outcomes.

The adjusted shares take the place of the plain ones in every test, and the controls' coefficients
get tests of their own here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import sparse, special

from ...core.statistics import SIGNIFICANCE_LEVEL
from .adjusted_shares import AdjustedShares, effect_covariance, fit_effects, floor_covariance
from .annotator_effects import AnnotatorEffects, Votes
from .differences import HypothesisTests, UntestedReason
from .least_squares import Covariate, LeastSquaresFit, RegressionDesign, fit_least_squares
from .partition import Partition
from .pseudo_outcomes import PseudoOutcomes
from .shares import PSEUDO_ERRORS

MIN_LABELS = 10
"""A group or a coefficient that rests on fewer effective labels gets no adjusted test."""
_ALIAS_DIGITS = 5


@dataclass(frozen=True)
class ControlledShares:
    """One emotion's regression on the groups and the controls."""

    shares: AdjustedShares
    """Each group's share if it had the whole corpus's mix of controls."""
    untested_because: list[UntestedReason | None]
    """For each group, why it cannot be compared with another. None if it can."""
    is_estimated: np.ndarray
    """Whether each group has an adjusted share. One with few labels does, and counts in a trend."""
    coefficients: list[HypothesisTests]
    """One test for each term of the controls."""


class Regression:
    """Regresses each emotion's pseudo-outcomes on one breakdown's groups and on controls."""

    def __init__(self, partition: Partition, covariates: Sequence[Covariate]) -> None:
        self.partition = partition
        self.covariates = covariates
        self.design = RegressionDesign(partition, covariates)
        duplicates = partition.duplicates.cluster_of_text
        self._by_category = cache(
            lambda index: Partition(covariates[index].codes, duplicates, None)
        )

    def adjust(
        self, plain: AdjustedShares, outcomes: PseudoOutcomes, votes: Votes | None
    ) -> ControlledShares:
        """Fit one emotion. Its variances have the clusters that the plain shares have.

        The groups, and each categorical control, are adjusted for annotators with the effects that
        a plain breakdown by that attribute would estimate.

        Args:
            plain: The shares of the partition's groups, adjusted only for annotators.
            outcomes: The emotion's pseudo-outcomes.
            votes: The votes behind the labels, if there are any.
        """
        group_count = self.partition.group_count
        weights = outcomes.sample.is_covered.astype(float)
        if self.partition.text_weights is not None:
            weights *= self.partition.text_weights
        if not weights[outcomes.rows].any():
            untested = HypothesisTests.single(np.nan, untested_because="too few labels")
            terms = [untested] * self.design.controls.shape[1]
            reasons: list[UntestedReason | None] = ["too few labels"] * group_count
            return ControlledShares(plain, reasons, np.zeros(group_count, bool), terms)

        weights /= weights.sum()
        fit = fit_least_squares(self.design, outcomes.values(), weights)
        fitted = _FittedEmotion(self.design, fit, outcomes, weights)
        group_effects = fit_effects(outcomes.sample, votes, self.partition)

        coefficients = []
        for index, covariate in enumerate(self.covariates):
            effects = group_effects
            if group_effects and covariate.reference is not None:
                effects = fit_effects(outcomes.sample, votes, self._by_category(index))
            start = group_count + len(coefficients)
            coefficients += fitted.test_terms(start, covariate, effects)

        shares, covariance = fitted.without_annotators(slice(group_count), group_effects)
        covariance += fitted.high_leverage_covariance()
        adjusted = replace(
            plain,
            adjustments=np.nan_to_num(plain.estimates.share) - shares,
            adjustment_covariance=covariance - plain.covariance,
        )
        has_labels = np.bincount(
            self.partition.groups[outcomes.rows], weights[outcomes.rows], group_count
        ).astype(bool) & ~np.isnan(plain.estimates.share)
        is_estimated = _are_comparable(fit.aliases[:group_count], fit.group_weights, has_labels)
        is_small = ~has_labels | (plain.estimates.kish_sample_size < MIN_LABELS - 1e-6)
        reasons = [
            "collinear" if labelled and not estimated else "too few labels" if small else None
            for labelled, estimated, small in zip(has_labels, is_estimated, is_small, strict=True)
        ]
        return ControlledShares(adjusted, reasons, is_estimated, coefficients)


def _are_comparable(aliases: np.ndarray, weights: np.ndarray, has_labels: np.ndarray) -> np.ndarray:
    """Mark the largest set of labelled groups whose differences the controls do not determine."""
    if not aliases.size:
        return has_labels
    _, classes = np.unique(aliases.round(_ALIAS_DIGITS) + 0.0, axis=0, return_inverse=True)
    has_peer = np.bincount(classes, has_labels) > 1
    class_weights = np.bincount(classes, weights * has_labels) * has_peer
    return has_labels & has_peer[classes] & (classes == class_weights.argmax())


class _FittedEmotion:
    """Adjusts one fit's parameters for annotators, and tests its coefficients."""

    def __init__(
        self,
        design: RegressionDesign,
        fit: LeastSquaresFit,
        outcomes: PseudoOutcomes,
        weights: np.ndarray,
    ) -> None:
        self.design = design
        self.fit = fit
        self.outcomes = outcomes
        self.weights = weights
        self.label_weights = weights[outcomes.rows] * outcomes.design_weights
        self.label_clusters = [
            np.unique(clustering.clusters_of(outcomes.rows), return_inverse=True)[1]
            for clustering, sign in design.partition.signed_clusterings
            if sign > 0
        ]
        # By cell, the expected totals of the labels' squared weights, and of their fourth powers.
        inverses = outcomes.sample.inverse_probabilities(slice(None), outcomes.sample.is_covered)
        squares = weights * weights * inverses
        self.expected_squares = design.cell_totals(squares)
        self.expected_fourths = design.cell_totals(squares * squares * inverses)

    def without_annotators(
        self, parameters: slice, effects: AnnotatorEffects | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return some parameters less their annotators' effects, and their covariance.

        An annotator's part in a parameter is that parameter in a regression of the annotator's
        fraction of each label, turned into pseudo-outcomes as the labels are.
        """
        terms = [each[parameters, parameters] for each in self.fit.covariances]
        covariance = np.sum(terms, axis=0)
        # As for a share, a two-way variance is at least that by either clustering alone.
        variances = np.max([each.diagonal() for each in (covariance, *terms)], axis=0)
        np.fill_diagonal(covariance, variances)
        values = self.fit.parameters[parameters]
        if not effects:
            return values, covariance
        label_weights = self.label_weights[np.searchsorted(self.outcomes.rows, effects.rows)]
        by_text = self.design.matrix[self.design.cells[effects.rows]].T * label_weights
        mean_mix = label_weights @ effects.text_mix / label_weights.sum()
        totals = (by_text @ effects.text_mix).toarray() - np.outer(by_text.sum(axis=1), mean_mix)
        mix = self.fit.bread[parameters] @ totals
        from_effects = mix @ effect_covariance(effects, self.design.partition) @ mix.T
        return values - mix @ effects.effects, covariance + from_effects

    def high_leverage_covariance(self) -> np.ndarray:
        """Return what to add to the adjusted shares' covariance for errors that no residual shows.

        One viral or extreme text can decide a coefficient, and through it every adjusted share. If
        it has no label, it has no residual, and if it has one, the fit absorbs it. So the
        coefficients' covariance is raised to what errors of the usual size would give, both in
        the sample as it was drawn and as it was expected.
        """
        terms = slice(self.design.partition.group_count, None)
        matrix, bread = self.design.matrix, self.fit.bread[terms]
        drawn_squares = self.design.cell_totals(self.label_weights**2, self.outcomes.rows)
        expected, drawn = (
            bread @ (matrix.T @ sparse.diags_array(squares) @ matrix @ bread.T)
            for squares in (self.expected_squares, drawn_squares)
        )
        # On one scale, as terms may differ in size by many orders of magnitude.
        scales = np.sqrt(np.where(expected.diagonal() > 0, expected.diagonal(), 1))
        units = np.outer(scales, scales)
        observed = np.sum([each[terms, terms] for each in self.fit.covariances], axis=0) / units
        raised = observed
        for floor in (expected, drawn):
            raised = floor_covariance(raised, self.outcomes.mean_squared_error() * floor / units)
        offsets = self.fit.offsets * scales
        return offsets @ (raised - observed) @ offsets.T

    def test_terms(
        self, start: int, covariate: Covariate, effects: AnnotatorEffects | None
    ) -> list[HypothesisTests]:
        """Test the coefficient of each term of a control, whose first parameter is `start`."""
        term_count = covariate.columns.shape[1]
        values, covariance = self.without_annotators(slice(start, start + term_count), effects)
        tests = []
        for term in range(term_count):
            is_linked = True
            if effects and covariate.reference is not None:
                category = covariate.columns[:, term].argmax()
                is_linked = effects.components[category] == effects.components[covariate.reference]
            tests.append(self._test(start + term, values[term], covariance[term, term], is_linked))
        return tests

    def _test(
        self, parameter: int, value: float, variance: float, is_linked: bool
    ) -> HypothesisTests:
        """Make a t test, with Satterthwaite's degrees of freedom and one pseudo-error.

        A coefficient is a weighted sum of the labels' errors. With c those weights, it rests on
        (sum of c^2)^2 / sum of c^4 effective labels: those of a small category, or those at the far
        ends of a number. The least of that count as drawn and as expected is used, since a
        coefficient may hang on a few extreme texts that were not drawn.
        """
        if self.fit.aliases[parameter].any():
            return HypothesisTests.single(np.nan, untested_because="collinear")
        leverages = self.design.matrix @ self.fit.bread[parameter]
        squares = (leverages[self.design.cells[self.outcomes.rows]] * self.label_weights) ** 2
        if not squares.any():
            return HypothesisTests.single(np.nan, untested_because="too few labels")
        by_duplicates, *by_authors = (
            squares.sum() ** 2 / (np.bincount(clusters, squares) ** 2).sum()
            for clusters in self.label_clusters
        )
        expected_variance = leverages**2 @ self.expected_squares
        expected = expected_variance**2 / (leverages**4 @ self.expected_fourths)
        label_count = min(by_duplicates, expected)
        if label_count < MIN_LABELS:
            return HypothesisTests.single(np.nan, untested_because="too few labels")
        if not is_linked:
            return HypothesisTests.single(np.nan, untested_because="unlinked annotators")

        error = np.sqrt(variance + PSEUDO_ERRORS * expected_variance / label_count)
        degrees_of_freedom = max(min([label_count, *by_authors]) - 1, 1)
        max_bias = self._weight_of_skipped(leverages)
        margin = special.stdtrit(degrees_of_freedom, 1 - SIGNIFICANCE_LEVEL / 2) * error + max_bias
        p_value = 2 * special.stdtr(degrees_of_freedom, -max(abs(value) - max_bias, 0) / error)
        return HypothesisTests.single(
            value, low=value - margin, high=value + margin, p_value=p_value
        )

    def _weight_of_skipped(self, leverages: np.ndarray) -> float:
        """Return how far the labels of the skipped texts could move a coefficient."""
        sample = self.outcomes.sample
        if sample.is_skipped is None:
            return 0
        rows = np.flatnonzero(sample.is_skipped)
        weights = self.weights[rows] * sample.inverse_probabilities(rows, sample.is_skipped[rows])
        return float(np.abs(leverages[self.design.cells[rows]]) @ weights)
