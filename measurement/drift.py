"""Detecting drift: whether the texts that are new since the last measurement differ from the old.

A significant drift raises the event `affectbench.share.moved`. More labels on the same texts are no
evidence of a change, so they are never tested here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from sqlalchemy import Row

from ..annotation.queries.population import texts_of_version
from ..corpora.attributes import BreakdownAttribute
from ..corpora.breakdowns import Breakdown
from . import queries
from .request import MeasureRequest
from .sampling_design import SamplingDesign
from .statistics.adjusted_shares import AdjustedShares, adjust_shares
from .statistics.annotator_effects import Votes
from .statistics.differences import share_differences
from .statistics.multiplicity import significant_drifts
from .statistics.partition import Partition
from .statistics.shares import LabelledSample, estimate_shares

DRIFT_EVENT = "affectbench.share.moved"

# A text's status. It is old if the last measurement's sample represented it.
_STATUS_COUNT = 3
_OLD, _NEW, _UNCOVERED = range(_STATUS_COUNT)


@dataclass(frozen=True)
class DriftTest:
    """One comparison of an emotion's share in new texts with its share in old ones."""

    emotion: str
    by: BreakdownAttribute | None
    group: int
    """The index in the breakdown of the group that has the new texts."""
    group_name: str | None
    previous_group_name: str | None
    """The period before, for a period. Any other group is compared with its own old texts."""
    share: float
    low: float
    high: float
    previous_share: float
    p_value: float


@dataclass(frozen=True)
class _Pairs:
    """The shares to compare. Each array has a row for each comparison."""

    shares: AdjustedShares
    new: np.ndarray
    """The index in `shares` of the new texts' share."""
    old: np.ndarray
    """The index in `shares` of the old texts' share."""
    new_groups: np.ndarray
    """The index in the breakdown of the new texts' group."""
    old_groups: np.ndarray
    """The index in the breakdown of the old texts' group."""


class EarlierTexts:
    """Tells which texts an earlier measurement represented. It reads each earlier version once."""

    def __init__(self, request: MeasureRequest, design: SamplingDesign) -> None:
        self.random_labels = request.random_labels
        self.design = design
        self._masks_by_version: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def represented_by(self, measurement: Row[Any], emotion: str) -> np.ndarray:
        """Mark the texts that were in the corpus then, and had a label or could have been drawn."""
        was_in_corpus, was_labelled = self._masks(measurement.version_id)
        if self.random_labels:
            return was_in_corpus
        was_covered = self.design.random_draws.covered_before(measurement.measured_at, emotion)
        return was_in_corpus & (was_labelled | was_covered)

    def _masks(self, version_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Return whether each text was in an earlier version, and whether it had a label there."""
        if version_id not in self._masks_by_version:
            text_ids, is_labelled = texts_of_version(version_id)
            has_text = self.design.population.has_text
            self._masks_by_version[version_id] = has_text(text_ids), has_text(text_ids[is_labelled])
        return self._masks_by_version[version_id]


class DriftTester:
    """Compares the new texts of one breakdown with its old ones."""

    def __init__(
        self, breakdown: Breakdown, earlier_texts: EarlierTexts, authors: np.ndarray | None
    ) -> None:
        self.breakdown = breakdown
        self.earlier_texts = earlier_texts
        self.population = earlier_texts.design.population
        self.authors = authors
        corpus = self.population.version.corpus
        self._series = queries.MeasurementSeries(corpus, breakdown.by, earlier_texts.random_labels)
        self._last_measurement = queries.last_measurement(self._series)

    def test(
        self, emotion: str, sample: LabelledSample, votes: Votes | None, shares: AdjustedShares
    ) -> list[DriftTest]:
        """Test each group that has new texts for a drift in one emotion's share.

        A period is compared with the period before. In any other group, the new texts are compared
        with the old ones. The p-values are those of `share_differences`, and are not yet corrected.
        """
        statuses = self._text_statuses(emotion, sample)
        if statuses is None:
            return []
        if self.breakdown.by and self.breakdown.by.period:
            pairs = self._pair_consecutive_periods(emotion, statuses, shares)
        else:
            pairs = self._pair_within_groups(statuses, sample, votes)

        p_values = share_differences(pairs.shares, pairs.new, pairs.old).p_value
        share = pairs.shares.estimates.share
        low, high = pairs.shares.estimates.interval()
        is_tested = ~np.isnan(p_values) & ~np.isnan(share[pairs.new]) & ~np.isnan(share[pairs.old])
        return [
            DriftTest(
                emotion=emotion,
                by=self.breakdown.by,
                group=int(pairs.new_groups[index]),
                group_name=self.breakdown.names[pairs.new_groups[index]],
                previous_group_name=self.breakdown.names[pairs.old_groups[index]],
                share=float(share[pairs.new[index]]),
                low=float(low[pairs.new[index]]),
                high=float(high[pairs.new[index]]),
                previous_share=float(share[pairs.old[index]]),
                p_value=float(p_values[index]),
            )
            for index in np.flatnonzero(is_tested)
        ]

    def _text_statuses(self, emotion: str, sample: LabelledSample) -> np.ndarray | None:
        """Return each text's status, or None unless there are both old and new texts."""
        last = self._last_measurement
        if not last or last.version_id == self.population.version.id:
            return None
        was_represented = self.earlier_texts.represented_by(last, emotion)
        is_old = sample.is_covered & was_represented
        is_new = sample.is_covered & ~was_represented
        if not is_old.any() or not is_new.any():
            return None
        statuses = np.full(len(is_old), _UNCOVERED, np.int8)
        statuses[is_old] = _OLD
        statuses[is_new] = _NEW
        return statuses

    def _pair_consecutive_periods(
        self, emotion: str, statuses: np.ndarray, shares: AdjustedShares
    ) -> _Pairs:
        """Pair each period that has new texts with the one before, unless it has raised an event."""
        breakdown = self.breakdown
        periods = np.flatnonzero(~np.isnan(shares.estimates.share) & ~np.isnan(breakdown.times))
        announced = queries.periods_with_drift_event(self._series, emotion)
        with_new_texts = np.unique(breakdown.groups[statuses == _NEW])
        due = [period for period in with_new_texts if breakdown.names[period] not in announced]
        is_due = np.isin(periods[1:], due)
        new = periods[1:][is_due]
        old = periods[:-1][is_due]
        return _Pairs(shares, new, old, new_groups=new, old_groups=old)

    def _pair_within_groups(
        self, statuses: np.ndarray, sample: LabelledSample, votes: Votes | None
    ) -> _Pairs:
        """Split the groups by status, estimate those subgroups, and pair each new with its old."""
        keys = self.breakdown.groups * _STATUS_COUNT + statuses
        exists = np.bincount(keys, minlength=len(self.breakdown.names) * _STATUS_COUNT) > 0
        subgroup_of_key = np.cumsum(exists, dtype=np.int16) - 1
        partition = Partition(subgroup_of_key[keys], self.population.duplicate_groups, self.authors)
        shares = adjust_shares(estimate_shares(sample, partition), sample, votes, partition)
        groups = np.flatnonzero(exists[_NEW::_STATUS_COUNT] & exists[_OLD::_STATUS_COUNT])
        new = subgroup_of_key[groups * _STATUS_COUNT + _NEW]
        old = subgroup_of_key[groups * _STATUS_COUNT + _OLD]
        return _Pairs(shares, new, old, new_groups=groups, old_groups=groups)


def select_significant(tests: Sequence[DriftTest], corpus: str) -> list[DriftTest]:
    """Return the drift tests of a run that are significant, allowing for the past year's runs."""
    p_values = np.array([test.p_value for test in tests])
    is_significant = significant_drifts(p_values, queries.count_runs_with_drift_tests(corpus))
    return list(compress(tests, is_significant))


def event_payload(drift: DriftTest, corpus: str, detector: str) -> dict[str, Any]:
    """Return the payload of a drift's event. Users' automations depend on its keys."""
    return {
        "corpus": corpus,
        "detector": detector,
        "emotion": drift.emotion,
        "attribute": drift.by.attribute if drift.by else None,
        "value": drift.group_name,
        "previous_value": drift.previous_group_name,
        "share": drift.share,
        "low": drift.low,
        "high": drift.high,
        "previous_share": drift.previous_share,
    }


def event_resource(payload: dict[str, Any]) -> dict[str, str]:
    """Return the labels of the Prefect resource that a drift's event is about."""
    return {
        "prefect.resource.id": f"affectbench.share.{payload['corpus']}.{payload['emotion']}",
        "prefect.resource.name": _subject(payload),
    }


def describe_drift(payload: dict[str, Any]) -> str:
    """Describe a drift's event in a sentence, for the log."""
    is_period = payload["value"] != payload["previous_value"]
    old_texts = payload["previous_value"] if is_period else "the earlier texts"
    new_texts = "it" if is_period else "the new ones"
    return (
        f"The share of {_subject(payload)} moved: {payload['previous_share']:.1%} in {old_texts}, "
        f"and {payload['share']:.1%} in {new_texts}"
    )


def _subject(payload: dict[str, Any]) -> str:
    subject = f"{payload['emotion']} in {payload['corpus']}"
    return f"{subject}, {payload['value']}" if payload["value"] else subject
