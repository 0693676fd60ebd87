"""Applying the statistics to each breakdown, and laying the results out as rows of the warehouse.

Some stored columns have other names than the code:

    worth           the effective sample size
    unreached       the uncovered fraction: that of the texts that could not have been drawn
    detected_share  the uncorrected share, from counting the detector's labels
    place           a group's index in its breakdown
    moved           whether a drift event was raised
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from ..annotation.queries.population import Population, StoredPredictions
from ..corpora.breakdowns import Breakdown
from .drift import DriftTest, DriftTester, EarlierTexts
from .events import event_times
from .refreshing import BreakdownPlan
from .request import MeasureRequest
from .sampling_design import SamplingDesign, census_of, with_census
from .statistics.adjusted_shares import AdjustedShares, adjust_shares, vote_weights
from .statistics.annotator_effects import Votes
from .statistics.differences import HypothesisTests, omnibus_test, pairs_to_test, share_differences
from .statistics.partition import Partition
from .statistics.shares import LabelledSample, ShareEstimates, estimate_shares
from .statistics.trends import event_effects, share_trend
from .votes import EmotionLabels

_BREAKDOWNS_AT_ONCE = 3
"""So many breakdowns share one reading of the labels. Each holds several numbers for every text."""
_TEST_SCHEMA = {
    "kind": pl.String,
    "emotion": pl.String,
    "value_a": pl.String,
    "value_b": pl.String,
    "untested_because": pl.String,
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "p_uncorrected": pl.Float64,
    "controls": pl.List(pl.String),
    "event_on": pl.Date,
}


@dataclass(frozen=True)
class BreakdownResults:
    """A breakdown's results for all emotions, before the correction for multiple tests.

    In the rows, `place` is a group's index in the breakdown, and `value` is its name.
    """

    breakdown: Breakdown
    shares: pl.DataFrame
    """Rows of `store.shares`, without `moved`."""
    annotator_shares: pl.DataFrame
    """Rows of `store.annotator_shares`."""
    tests: pl.DataFrame
    """Rows of `store.share_tests`, without `p_value` and `is_exploratory`."""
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
        breakdowns: Each text's group, in each breakdown.
        plan: The breakdowns' events.
        design: The labels and their inclusion probabilities.
        predictions: The detector's scores and decisions for every text.
        authors: Each text's value in the corpus's group column, as a number. None without one.
    """
    earlier_texts = EarlierTexts(request, design)
    results = []
    for start in range(0, len(breakdowns), _BREAKDOWNS_AT_ONCE):
        estimators = [
            _BreakdownEstimator(
                breakdown, plan.events_of(breakdown), design.population, authors, earlier_texts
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


def _load_emotion(
    emotion: str, design: SamplingDesign, predictions: StoredPredictions
) -> _EmotionData:
    labels = design.label_reader.for_emotion(emotion)
    sample = design.build_labelled_sample(emotion, labels.labels, _scores(emotion, predictions))
    if not np.isnan(labels.labels).any():
        sample = census_of(labels.labels)  # It is one in every breakdown, so free the arrays.
    if emotion in predictions.emotions:
        predicted = predictions.predicted(emotion)
    else:
        predicted = np.broadcast_to(np.nan, len(predictions.rows))
    return _EmotionData(emotion, labels, sample, predicted == 1, ~np.isnan(predicted))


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
    """Collects a breakdown's rows, one emotion at a time."""

    def __init__(
        self,
        breakdown: Breakdown,
        events: Sequence[date],
        population: Population,
        authors: np.ndarray | None,
        earlier_texts: EarlierTexts,
    ) -> None:
        self.breakdown = breakdown
        self.events = events
        by = breakdown.by
        if by and not by.period and by.attribute == population.version.group_column:
            # Grouped by author, each group would be a single cluster, which gives no variance.
            authors = None
        self.partition = Partition(breakdown.groups, population.duplicate_groups, authors)
        # A label holds for all exact copies of its text, but counts as one label in each group.
        self.is_first_copy = self.partition.are_first_in_cell(population.text_ids)
        self.group_names = pl.Series(breakdown.names, dtype=pl.String)
        self.drift_tester = DriftTester(breakdown, earlier_texts, authors)

        self.shares: list[pl.DataFrame] = []
        self.annotator_shares: list[pl.DataFrame] = []
        self.tests = [pl.DataFrame(schema=_TEST_SCHEMA)]
        self.drift_tests: list[DriftTest] = []

    def add_emotion(self, data: _EmotionData) -> None:
        """Estimate and test one emotion's shares, and keep the rows."""
        emotion = data.emotion
        labels, votes, annotators = data.labels
        sample, is_census = with_census(data.sample, labels, self.partition)
        estimates = estimate_shares(sample, self.partition)
        adjusted = adjust_shares(estimates, sample, votes, self.partition)

        self.shares.append(self._share_rows(data, estimates, sample, is_census))
        if votes:
            self.annotator_shares += self._annotator_rows(emotion, votes, annotators, sample)
        self.tests += self._test_rows(emotion, adjusted)
        if self.events:
            self.tests += self._event_rows(emotion, adjusted)
        self.drift_tests += self.drift_tester.test(emotion, sample, votes, adjusted)

    def results(self) -> BreakdownResults:
        """Return the rows of all emotions that were added."""
        return BreakdownResults(
            breakdown=self.breakdown,
            shares=pl.concat(self.shares),
            annotator_shares=pl.concat(self.annotator_shares or [pl.DataFrame()]),
            tests=pl.concat(self.tests),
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
        uncovered_counts = partition.count_by_group(~sample.is_covered)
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
            "unreached": uncovered_counts / text_counts,
        }
        return pl.DataFrame(columns)

    def _uncorrected_shares(self, data: _EmotionData) -> np.ndarray:
        """Return the fraction of each group's texts in which the detector found the emotion."""
        positive_counts = self.partition.count_by_group(data.is_detected)
        prediction_counts = self.partition.count_by_group(data.has_prediction)
        with np.errstate(invalid="ignore"):
            return positive_counts / prediction_counts

    def _annotator_rows(
        self, emotion: str, votes: Votes, annotators: list[str], sample: LabelledSample
    ) -> list[pl.DataFrame]:
        """Return each annotator's weighted mean vote in each group, if the sample has several."""
        votes = votes.on_texts(sample.is_labelled)
        if len(np.unique(votes.annotators)) < 2:
            return []
        columns = {
            "place": self.partition.groups[votes.rows],
            "annotator": pl.Series(annotators).gather(votes.annotators),
            "is_first_copy": self.is_first_copy[votes.rows],
            "vote": votes.values,
            "weight": vote_weights(votes, sample, self.partition),
        }
        weight = pl.col("weight")
        rows = (
            pl.DataFrame(columns)
            .group_by("place", "annotator")
            .agg(labelled=pl.col("is_first_copy").sum(), share=weight.dot("vote") / weight.sum())
        )
        return [rows.with_columns(emotion=pl.lit(emotion))]

    def _test_rows(self, emotion: str, shares: AdjustedShares) -> list[pl.DataFrame]:
        """Test the pairs of groups, whether any groups differ, and the trend over periods."""
        times = self.breakdown.times
        are_periods = bool(self.breakdown.by and self.breakdown.by.period)
        is_testable = ~np.isnan(shares.estimates.share)
        if are_periods:
            is_testable &= ~np.isnan(times)
        groups = np.flatnonzero(is_testable)

        frames = []
        if len(groups) > 1:
            a, b = pairs_to_test(groups, self.partition.text_counts, are_periods)
            pairs = _as_rows(share_differences(shares, a, b), "pair", emotion)
            names = self.group_names
            frames.append(pairs.with_columns(value_a=names[a], value_b=names[b]))
            frames.append(_as_rows(omnibus_test(shares, groups), "omnibus", emotion))
        trend = share_trend(shares, times)
        if trend:
            frames.append(_as_rows(trend, "trend", emotion))
        return frames

    def _event_rows(self, emotion: str, shares: AdjustedShares) -> list[pl.DataFrame]:
        """Test the change in level and the change in slope at each event."""
        times = event_times(self.breakdown, self.events)
        effects = event_effects(shares, self.breakdown.times, times)
        return [
            _as_rows(test, f"{change} change", emotion, day)
            for day, effect in zip(self.events, effects, strict=True)
            for change, test in effect._asdict().items()
        ]


def _as_rows(
    tests: HypothesisTests, kind: str, emotion: str, event_on: date | None = None
) -> pl.DataFrame:
    """Lay out tests as rows of `store.share_tests`, without the names of a pair's groups."""
    count = len(tests.value)
    columns = {
        "kind": [kind] * count,
        "emotion": [emotion] * count,
        "value_a": [None] * count,
        "value_b": [None] * count,
        "untested_because": tests.untested_because,
        "value": tests.value,
        "low": tests.low,
        "high": tests.high,
        "p_uncorrected": tests.p_value,
        "controls": [["annotator"] if adjusted else None for adjusted in tests.is_adjusted],
        "event_on": [event_on] * count,
    }
    return pl.DataFrame(columns, _TEST_SCHEMA).fill_nan(None)
