"""From stored predictions and labels to stored shares, differences and trends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from ..annotation.queries.population import StoredPredictions, authors_of
from ..core.repeats import are_first
from ..corpora.breakdowns import Breakdown
from ..corpora.duplicates.groups import key_groups
from ..corpora.duplicates.numbering import first_alike
from . import queries as stored
from .drift import Comparison, NewTexts
from .sampling_design import SamplingDesign, fill_whole_groups
from .statistics.adjusted_shares import Comparable, comparable_shares, vote_weights
from .statistics.annotator_effects import Votes
from .statistics.differences import Tested, omnibus_test, pairs_to_test, share_differences
from .statistics.multiplicity import are_moves, corrected
from .statistics.partition import Partition, filled
from .statistics.shares import LabelledSample, Shares, estimate_shares
from .statistics.trends import share_trend

_TEST_COLUMNS = {
    **dict.fromkeys(("kind", "emotion", "value_a", "value_b", "untested_because"), pl.String),
    **dict.fromkeys(("value", "low", "high", "p_uncorrected"), pl.Float64),
    "controls": pl.List(pl.String),
}


@dataclass(frozen=True)
class Published:
    measurement_ids: list[int]
    """Of each breakdown."""
    moves: list[dict[str, Any]]
    """The payloads of the events to raise."""


@dataclass
class _Results:
    """Of one breakdown, with a frame for each emotion."""

    shares: list[pl.DataFrame] = field(default_factory=list)
    rates: list[pl.DataFrame] = field(default_factory=list)
    tests: list[pl.DataFrame] = field(default_factory=lambda: [pl.DataFrame(schema=_TEST_COLUMNS)])
    comparisons: list[Comparison] = field(default_factory=list)


def publish_shares(
    support: SamplingDesign,
    found: StoredPredictions,
    breakdowns: Sequence[Breakdown],
    run_id: UUID | None,
) -> Published:
    """Measures each breakdown, corrects the tests of all of them together, and stores them."""
    version = support.population.version
    authors = key_groups(authors_of(version)) if version.group_column else None
    results = [_Measurement(each, support, found, authors).results() for each in breakdowns]

    attributes = [each.by.attribute for each in breakdowns if each.by]
    looks = support.looks(stored.times_of_tests(version.corpus, attributes))
    tests = [pl.concat(own.tests).with_columns(breakdown=at) for at, own in enumerate(results)]
    tests, tests_in_run = corrected(pl.concat(tests), looks)
    compared = [(at, each) for at, own in enumerate(results) for each in own.comparisons]
    p_values = np.array([each.p_value for _, each in compared])
    moves = list(compress(compared, are_moves(p_values, stored.comparing_runs(version.corpus))))

    measurements = []
    for at, (breakdown, own) in enumerate(zip(breakdowns, results, strict=True)):
        shares = pl.concat(own.shares)
        moved = {(each.emotion, each.place) for place, each in moves if place == at}
        shares = shares.with_columns(
            moved=pl.Series([key in moved for key in shares.select("emotion", "place").rows()])
        )
        rates = pl.concat(own.rates) if own.rates else pl.DataFrame()
        measurements.append(
            stored.Measurement(
                breakdown.by, shares, rates, tests.filter(breakdown=at).drop("breakdown")
            )
        )
    facts = stored.RunFacts(support.random_labels, tests_in_run, looks, bool(compared), run_id)
    about = {"corpus": version.corpus, "detector": support.evaluation.detector}
    payloads = [
        about | {"emotion": each.emotion, "attribute": by.attribute if by else None} | each.payload
        for by, each in ((breakdowns[at].by, each) for at, each in moves)
    ]
    return Published(stored.store_measurements(support.evaluation, facts, measurements), payloads)


class _Measurement:
    """One breakdown, worked out an emotion at a time."""

    def __init__(
        self,
        breakdown: Breakdown,
        support: SamplingDesign,
        found: StoredPredictions,
        authors: np.ndarray | None,
    ) -> None:
        self.breakdown, self.support, self.found = breakdown, support, found
        by, population = breakdown.by, support.population
        # By author, each group is one cluster, and the question is how its own texts differ.
        is_by_author = by and not by.period and by.attribute == population.version.group_column
        self.authors = None if is_by_author else authors
        self.partition = Partition(breakdown.groups, population.duplicates, self.authors)
        self.is_first_copy = are_first(first_alike(self.partition.cells_of(population.text_ids)))
        self.names = pl.Series(breakdown.names, dtype=pl.String)
        self.new_texts = NewTexts(breakdown, support)

    def results(self) -> _Results:
        results = _Results()
        for emotion in self.support.emotions or self.found.emotions:
            self._add(emotion, results)
        return results

    def _add(self, emotion: str, results: _Results) -> None:
        partition, groups = self.partition, self.partition.groups
        known, votes, annotators = self.support.ballots.of(emotion)
        evidence = self.support.evidence(emotion, known, _scores(emotion, self.found))
        is_whole = partition.total(np.isnan(known)) == 0
        fill_whole_groups(
            evidence, known, filled(len(groups), lambda at: is_whole[groups[at]], bool)
        )
        del known  # A float for each text, which the estimate has no room to spare for.
        shares = estimate_shares(evidence, partition)
        comparable = comparable_shares(shares, evidence, votes, partition)

        results.shares.append(self._share_rows(emotion, shares, evidence, is_whole))
        if votes and len(np.unique((counted := votes.on(evidence.counts)).annotators)) > 1:
            results.rates.append(self._rate_rows(emotion, counted, annotators, evidence))
        results.tests += self._test_rows(emotion, comparable)
        results.comparisons += self.new_texts.comparisons(
            emotion, evidence, votes, comparable, self.authors
        )

    def _share_rows(
        self, emotion: str, shares: Shares, evidence: LabelledSample, is_whole: np.ndarray
    ) -> pl.DataFrame:
        (low, high), total, texts = shares.interval(), self.partition.total, self.partition.texts
        labelled = np.where(is_whole, texts, total(evidence.counts & self.is_first_copy))
        columns = {
            "emotion": emotion,
            "place": np.arange(len(self.names)),
            "value": self.names,
            "starts_on": pl.Series(self.breakdown.starts, dtype=pl.Date),
            "texts": texts,
            "labelled": labelled.astype(int),
            "detected_share": self._detected(emotion),
            "share": shares.share,
            "low": low,
            "high": high,
            "worth": np.where(np.isnan(shares.share), np.nan, shares.worth),
            "unreached": total(evidence.chances == 0) / texts,
        }
        return pl.DataFrame(columns)

    def _detected(self, emotion: str) -> np.ndarray:
        if emotion not in self.found.emotions:
            return np.full(len(self.names), np.nan)
        predicted, total = self.found.predicted(emotion), self.partition.total
        with np.errstate(invalid="ignore"):
            return total(predicted == 1) / total(~np.isnan(predicted))

    def _rate_rows(
        self, emotion: str, votes: Votes, annotators: list[str], evidence: LabelledSample
    ) -> pl.DataFrame:
        """Each annotator's own weighted mean in each group."""
        columns = {
            "place": self.partition.groups[votes.rows],
            "annotator": pl.Series(annotators).gather(votes.annotators),
            "is_first_copy": self.is_first_copy[votes.rows],
            "vote": votes.values,
            "weight": vote_weights(votes, evidence, self.partition),
        }
        weight = pl.col("weight")
        rates = (
            pl.DataFrame(columns)
            .group_by("place", "annotator")
            .agg(labelled=pl.col("is_first_copy").sum(), share=weight.dot("vote") / weight.sum())
        )
        return rates.with_columns(emotion=pl.lit(emotion))

    def _test_rows(self, emotion: str, comparable: Comparable) -> list[pl.DataFrame]:
        times, found = self.breakdown.times, []
        in_time = bool(self.breakdown.by and self.breakdown.by.period)
        groups = np.flatnonzero(~np.isnan(comparable.shares.share) & ~(in_time & np.isnan(times)))
        if len(groups) > 1:
            a, b = pairs_to_test(groups, self.partition.texts, in_time)
            pairs = _rows("pair", emotion, share_differences(comparable, a, b))
            found.append(pairs.with_columns(value_a=self.names[a], value_b=self.names[b]))
            found.append(_rows("omnibus", emotion, omnibus_test(comparable, groups)))
        if trend := share_trend(comparable, times):
            found.append(_rows("trend", emotion, trend))
        return found


def _scores(emotion: str, found: StoredPredictions) -> np.ndarray:
    """A text without a readable answer gets the mean."""
    if emotion not in found.emotions:
        return np.zeros(len(found.rows))
    scores = found.scores(emotion).astype(float)
    is_read = np.isfinite(scores)
    scores[~is_read] = scores[is_read].mean() if is_read.any() else 0
    return scores


def _rows(kind: str, emotion: str, tested: Tested) -> pl.DataFrame:
    about = (kind, emotion, None, None)
    controls = [["annotator"] if each else None for each in tested.is_adjusted]
    figures = (each.tolist() for each in (tested.value, tested.low, tested.high, tested.p_value))
    rows = [(*about, *row) for row in zip(tested.reason, *figures, controls, strict=True)]
    return pl.DataFrame(rows, _TEST_COLUMNS, orient="row").fill_nan(None)
