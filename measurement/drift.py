"""Detecting drift: whether the texts that are new since the last measurement differ from the old.

A significant drift raises the event `affectbench.share.moved`. More labels on the same texts are no
evidence of a change, so they are never tested here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ..annotation.queries.population import texts_of_version
from ..core.ranks import dense_ranks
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


class DriftTester:
    """Compares the new texts of one breakdown with its old ones."""

    def __init__(
        self,
        request: MeasureRequest,
        breakdown: Breakdown,
        design: SamplingDesign,
        authors: np.ndarray | None,
    ) -> None:
        self.request = request
        self.breakdown = breakdown
        self.design = design
        self.authors = authors
        corpus = design.population.version.corpus
        self._series = queries.MeasurementSeries(corpus, breakdown.by, request.random_labels)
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
        if not last or last.version_id == self.design.population.version.id:
            return None
        was_in_corpus, was_labelled = self._last_version_masks
        was_covered = self.design.random_draws.covered_before(last.measured_at, emotion)
        is_old = was_in_corpus & (was_labelled | was_covered | self.request.random_labels)
        statuses = np.full(len(is_old), _NEW, np.int8)
        statuses[is_old] = _OLD
        statuses[sample.inclusion_probabilities == 0] = _UNCOVERED
        if (statuses == _OLD).any() and (statuses == _NEW).any():
            return statuses
        return None

    @cached_property
    def _last_version_masks(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each text was in the corpus at the last measurement, and whether it had a label."""
        assert self._last_measurement
        text_ids, is_labelled = texts_of_version(self._last_measurement.version_id)
        population = self.design.population
        return population.has_text(text_ids), population.has_text(text_ids[is_labelled])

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
        text_groups = self.breakdown.groups
        groups = np.intersect1d(text_groups[statuses == _NEW], text_groups[statuses == _OLD])
        subgroup_keys = text_groups.astype(np.int32) * _STATUS_COUNT + statuses
        partition = Partition(
            dense_ranks(subgroup_keys), self.design.population.duplicate_groups, self.authors
        )
        shares = adjust_shares(estimate_shares(sample, partition), sample, votes, partition)
        sorted_keys = np.unique(subgroup_keys)
        new = np.searchsorted(sorted_keys, groups * _STATUS_COUNT + _NEW)
        old = np.searchsorted(sorted_keys, groups * _STATUS_COUNT + _OLD)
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
