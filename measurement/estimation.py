"""Applying the statistics to each breakdown, and laying the results out as rows of the warehouse.

Some stored columns have other names than the code:

    worth           the effective sample size
    unreached       the uncovered fraction: that of the texts that could not have been drawn
    detected_share  the uncorrected share, from counting the detector's labels
    place           a group's index in its breakdown
    moved           whether a drift event was raised
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..annotation.queries.population import Population, StoredPredictions
from ..corpora.breakdowns import Breakdown
from .analysis_table import analysis_rows
from .comparisons import Comparer
from .drift import DriftTest, DriftTester, EarlierTexts
from .refreshing import BreakdownPlan
from .request import MeasureRequest
from .sampling_design import SamplingDesign, census_of, with_census
from .statistics.adjusted_shares import adjust_shares
from .statistics.annotator_effects import Votes
from .statistics.partition import Partition
from .statistics.pseudo_outcomes import PseudoOutcomes
from .statistics.regression import Regression
from .statistics.shares import LabelledSample, ShareEstimates, estimate_shares
from .statistics.weighted_shares import with_finite_population_correction
from .votes import EmotionLabels

_BREAKDOWNS_AT_ONCE = 3
"""So many breakdowns share one reading of the labels. Each holds several numbers for every text."""


@dataclass(frozen=True)
class BreakdownResults:
    """A breakdown's results for all emotions, before the correction for multiple tests.

    In the rows, `place` is a group's index in the breakdown, and `value` is its name.
    """

    breakdown: Breakdown
    shares: pl.DataFrame
    """Rows of `store.shares`, without `moved`."""
    tests: pl.DataFrame
    """Rows of `store.share_tests`, without `p_value` and `is_exploratory`."""
    other_rows: dict[str, pl.DataFrame]
    """Rows that are ready to store, by the name of their table."""
    drift_tests: list[DriftTest]


def estimate_breakdowns(
    request: MeasureRequest,
    breakdowns: Sequence[Breakdown],
    plan: BreakdownPlan,
    design: SamplingDesign,
    predictions: StoredPredictions,
    authors: np.ndarray | None,
) -> list[BreakdownResults]:
    """Estimate each emotion's share in each group of each breakdown, and test how groups differ.

    Args:
        request: The options of `measure`.
        breakdowns: Each text's group, in each breakdown. The first is the whole corpus.
        plan: The breakdowns' events and controls, and the texts' weights.
        design: The labels and their inclusion probabilities.
        predictions: The detector's scores and decisions for every text.
        authors: Each text's value in the corpus's group column, as a number. None without one.
    """
    earlier_texts = EarlierTexts(request, design)
    score_coefficients: dict[str, float] = {}
    results = []
    for start in range(0, len(breakdowns), _BREAKDOWNS_AT_ONCE):
        estimators = [
            _BreakdownEstimator(
                breakdown, plan, design.population, authors, earlier_texts, score_coefficients
            )
            for breakdown in breakdowns[start : start + _BREAKDOWNS_AT_ONCE]
        ]
        for emotion in design.emotions or predictions.emotions:
            data = _load_emotion(emotion, design, predictions)
            for estimator in estimators:
                estimator.add_emotion(data)
            del data  # Only one emotion's arrays are to be in memory at a time.
        results += [estimator.results() for estimator in estimators]
        estimators.clear()  # Free their arrays before the next ones are built.
    return results


@dataclass(frozen=True)
class _EmotionData:
    """What all breakdowns need of one emotion."""

    emotion: str
    labels: EmotionLabels
    sample: LabelledSample
    """The drawn and declared labels, before any census is added."""
    is_detected: np.ndarray
    """Whether the detector found the emotion in each text."""
    has_prediction: np.ndarray
    mean_score: float


def _load_emotion(
    emotion: str, design: SamplingDesign, predictions: StoredPredictions
) -> _EmotionData:
    labels = design.label_reader.for_emotion(emotion)
    scores = _scores(emotion, predictions)
    mean_score = float(scores.mean())
    sample = design.build_labelled_sample(emotion, labels.labels, scores)
    if not np.isnan(labels.labels).any():
        sample = census_of(labels.labels)  # It is one in every breakdown, so free the arrays.
    if emotion in predictions.emotions:
        predicted = predictions.predicted(emotion)
    else:
        predicted = np.broadcast_to(np.nan, len(predictions.rows))
    return _EmotionData(emotion, labels, sample, predicted == 1, ~np.isnan(predicted), mean_score)


def _scores(emotion: str, predictions: StoredPredictions) -> np.ndarray:
    """Return each text's score.

    An unreadable answer gets the mean score. All are 0 if the detector lacks this emotion.
    """
    if emotion not in predictions.emotions:
        return np.zeros(len(predictions.rows))
    scores = predictions.scores(emotion).astype(float)
    is_readable = np.isfinite(scores)
    if not is_readable.all():
        scores[~is_readable] = scores[is_readable].mean() if is_readable.any() else 0
    return scores


class _BreakdownEstimator:
    """Collects a breakdown's rows, one emotion at a time.

    The estimator of the whole corpus fills `score_coefficients` with each emotion's lambda, from
    which the others make the same pseudo-outcomes.
    """

    def __init__(
        self,
        breakdown: Breakdown,
        plan: BreakdownPlan,
        population: Population,
        authors: np.ndarray | None,
        earlier_texts: EarlierTexts,
        score_coefficients: dict[str, float],
    ) -> None:
        self.breakdown = breakdown
        self.score_coefficients = score_coefficients
        by = breakdown.by
        is_series = by and by.period and len(breakdown.columns) == 1
        if not is_series and population.version.group_column in breakdown.columns:
            # Grouped by author, each group would be a single cluster, which gives no variance.
            authors = None
        self.partition = Partition(
            breakdown.groups, population.duplicate_groups, authors, plan.text_weights
        )
        # A label holds for all exact copies of its text, but counts as one label in each group.
        self.is_first_copy = self.partition.are_first_in_cell(population.text_ids)
        self.group_names = pl.Series(breakdown.names, dtype=pl.String)
        controls = plan.controls_of(breakdown)
        covariates = [control.covariate for control in controls]
        self.regression = Regression(self.partition, covariates) if controls else None
        self.comparer = Comparer(
            breakdown, plan.events_of(breakdown), controls, self.partition.text_counts
        )
        is_watched = not plan.weight and len(breakdown.columns) < 2
        self.drift_tester = DriftTester(breakdown, earlier_texts, authors) if is_watched else None

        self.rows: dict[str, list[pl.DataFrame]] = defaultdict(list)
        self.drift_tests: list[DriftTest] = []

    def add_emotion(self, data: _EmotionData) -> None:
        """Estimate and test one emotion's shares, and keep the rows."""
        emotion = data.emotion
        labels, votes, annotators = data.labels
        sample, is_census = with_census(data.sample, labels, self.partition)
        estimates = estimate_shares(sample, self.partition)
        published = with_finite_population_correction(estimates, sample, self.partition)
        estimates = replace(estimates, share=published.share)
        adjusted = adjust_shares(estimates, sample, votes, self.partition)

        self.rows["shares"].append(self._share_rows(data, published, sample, is_census))
        if votes:
            self.rows["annotator_shares"] += self._annotator_rows(
                emotion, votes, annotators, sample
            )
        if self.drift_tester:
            self.drift_tests += self.drift_tester.test(emotion, sample, votes, adjusted)

        if not self.breakdown.by:
            self.score_coefficients[emotion] = self._unweighted_coefficient(sample, estimates)
        outcomes = PseudoOutcomes(data.sample, self.score_coefficients[emotion])
        if not self.breakdown.by and len(outcomes.rows):
            for table, rows in analysis_rows(emotion, outcomes, data.mean_score).items():
                self.rows[table].append(rows)
        controlled = self.regression and self.regression.adjust(adjusted, outcomes, votes)
        if controlled:
            self.rows["share_coefficients"].append(
                self.comparer.coefficient_rows(emotion, controlled)
            )
        self.rows["share_tests"].append(self.comparer.test_rows(emotion, adjusted, controlled))

    def _unweighted_coefficient(self, sample: LabelledSample, estimates: ShareEstimates) -> float:
        """Return the lambda of the whole corpus's unweighted share."""
        if self.partition.text_weights is not None:
            estimates = estimate_shares(sample, self.partition.without_weights)
        return estimates.score_coefficient[0]

    def results(self) -> BreakdownResults:
        """Return the rows of all emotions that were added."""
        rows = {table: pl.concat(frames) for table, frames in self.rows.items() if frames}
        return BreakdownResults(
            breakdown=self.breakdown,
            shares=rows.pop("shares"),
            tests=rows.pop("share_tests"),
            other_rows=rows,
            drift_tests=self.drift_tests,
        )

    def _share_rows(
        self,
        data: _EmotionData,
        estimates: ShareEstimates,
        sample: LabelledSample,
        is_census: np.ndarray,
    ) -> pl.DataFrame:
        partition = self.partition
        text_counts = partition.text_counts
        label_counts = partition.count_by_group(sample.is_labelled & self.is_first_copy)
        low, high = estimates.interval()
        columns = {
            "emotion": data.emotion,
            "place": np.arange(len(self.group_names)),
            "value": self.group_names,
            "starts_on": pl.Series(self.breakdown.starts, dtype=pl.Date),
            "texts": text_counts,
            "labelled": np.where(is_census, text_counts, label_counts).astype(int),
            "detected_share": self._uncorrected_shares(data),
            "share": estimates.share,
            "low": low,
            "high": high,
            "worth": np.where(np.isnan(estimates.share), np.nan, estimates.effective_sample_size),
            "unreached": partition.fraction_by_group(~sample.is_covered),
            "within": pl.Series(self.breakdown.within, dtype=pl.String),
        }
        return pl.DataFrame(columns)

    def _uncorrected_shares(self, data: _EmotionData) -> np.ndarray:
        """Return the fraction of each group's texts in which the detector found the emotion."""
        positive_counts = self.partition.weight_by_group(data.is_detected)
        prediction_counts = self.partition.weight_by_group(data.has_prediction)
        with np.errstate(invalid="ignore"):
            return positive_counts / prediction_counts

    def _annotator_rows(
        self, emotion: str, votes: Votes, annotators: list[str], sample: LabelledSample
    ) -> list[pl.DataFrame]:
        """Return each annotator's design-weighted mean vote in each group, if there are several.

        Weights such as likes are left out, or the rates would show who got a viral post.
        """
        votes = votes.on_texts(sample.is_labelled)
        if len(np.unique(votes.annotators)) < 2:
            return []
        columns = {
            "place": self.partition.groups[votes.rows],
            "annotator": pl.Series(annotators).gather(votes.annotators),
            "is_first_copy": self.is_first_copy[votes.rows],
            "vote": votes.values,
            "weight": sample.design_weights(votes.rows),
        }
        weight = pl.col("weight")
        rows = (
            pl.DataFrame(columns)
            .group_by("place", "annotator")
            .agg(labelled=pl.col("is_first_copy").sum(), share=weight.dot("vote") / weight.sum())
        )
        return [rows.with_columns(emotion=pl.lit(emotion))]
