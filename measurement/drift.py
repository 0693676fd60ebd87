"""Comparing the texts that are new since the last measurement with the older ones.

More labels on the same texts are no new evidence of a change, so they are never compared.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..annotation.queries.population import texts_of_version
from ..corpora.breakdowns import Breakdown
from ..corpora.duplicates.numbering import ranks
from . import queries as stored
from .sampling_design import SamplingDesign
from .statistics.adjusted_shares import Comparable, comparable_shares
from .statistics.annotator_effects import Votes
from .statistics.differences import share_differences
from .statistics.partition import Partition
from .statistics.shares import LabelledSample, estimate_shares

_OLD, _NEW, _UNREACHED = range(3)


@dataclass(frozen=True)
class Comparison:
    emotion: str
    place: int
    """Of its group in the breakdown."""
    p_value: float
    payload: dict[str, Any]
    """For the event, if it is announced."""


class NewTexts:
    """Compares the new texts of one breakdown with its older ones."""

    def __init__(self, breakdown: Breakdown, support: SamplingDesign) -> None:
        self.breakdown, self.support = breakdown, support
        self._kind = (support.population.version.corpus, breakdown.by, support.random_labels)
        self._last = stored.last_measurement(*self._kind)

    @cached_property
    def _then(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether each item was in the corpus at the last measurement, and whether it had a label."""
        assert self._last
        text_ids, is_labelled = texts_of_version(self._last.version_id)
        return self.support.population.among(text_ids), self.support.population.among(
            text_ids[is_labelled]
        )

    def _states(self, emotion: str, evidence: LabelledSample) -> np.ndarray | None:
        """A text is old if the last measurement's labels spoke for it. None without old and new ones."""
        population, last = self.support.population, self._last
        if not last or (last.version_id == population.version.id):
            return None
        was_there, was_labelled = self._then
        was_reached = was_labelled | self.support.reached_before(last.measured_at, emotion)
        is_old = was_there & (was_reached | self.support.random_labels)
        states = np.where(evidence.chances == 0, _UNREACHED, ~is_old).astype(np.int8)
        return states if (states == _OLD).any() and (states == _NEW).any() else None

    def comparisons(
        self,
        emotion: str,
        evidence: LabelledSample,
        votes: Votes | None,
        comparable: Comparable,
        authors: np.ndarray | None,
    ) -> list[Comparison]:
        """Compares a period with new texts with the one before, and any other group's new and old."""
        if (states := self._states(emotion, evidence)) is None:
            return []
        groups, names = self.breakdown.groups, self.breakdown.names
        places = np.unique(groups[states == _NEW])
        if self.breakdown.by and self.breakdown.by.period:
            periods = np.flatnonzero(~np.isnan(comparable.shares.share + self.breakdown.times))
            announced = stored.announced_periods(*self._kind, emotion)
            is_due = np.isin(periods[1:], [at for at in places if names[at] not in announced])
            places = new = periods[1:][is_due]
            earlier_places = old = periods[:-1][is_due]
        else:
            earlier_places = places = np.intersect1d(places, groups[states == _OLD])
            parts = groups.astype(np.int32) * 3 + states
            partition = Partition(ranks(parts), self.support.population.duplicates, authors)
            comparable = comparable_shares(
                estimate_shares(evidence, partition), evidence, votes, partition
            )
            new, old = (
                np.searchsorted(np.unique(parts), places * 3 + state) for state in (_NEW, _OLD)
            )

        p_values, shares = share_differences(comparable, new, old).p_value, comparable.shares
        low, high = shares.interval()
        found = []
        for at in np.flatnonzero(~np.isnan(p_values + shares.share[new] + shares.share[old])):
            now = {"share": shares.share[new[at]], "low": low[new[at]], "high": high[new[at]]}
            figures = now | {"previous_share": shares.share[old[at]]}
            about = {"value": names[places[at]], "previous_value": names[earlier_places[at]]}
            payload = about | {name: float(figure) for name, figure in figures.items()}
            found.append(Comparison(emotion, int(places[at]), float(p_values[at]), payload))
        return found
