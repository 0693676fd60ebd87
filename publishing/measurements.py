"""From stored predictions and labels to stored shares, differences and trends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from ..core.repeats import are_first
from ..core.significance import LEVEL
from ..db import shares as stored
from ..db.population import Found, Population
from ..scoring.differences import holm
from ..scoring.numbering import first_alike
from ..scoring.partition import Partition, filled
from ..scoring.share_tests import Tested, pairs_to_test, share_differences, share_trend
from ..scoring.shares import Evidence, Shares, estimate_shares
from .breakdowns import Breakdown
from .evidence import Support, fill_whole_groups

Columns = dict[str, Any]


@dataclass
class _Measurement:
    """One breakdown, filled an emotion at a time."""

    breakdown: Breakdown
    population: Population

    def __post_init__(self) -> None:
        by, population, groups = self.breakdown.by, self.population, self.breakdown.groups
        # By author, each group is one cluster, and the question is how its own texts differ.
        is_by_cluster = by and not by.period and by.attribute == population.version.group_column
        clusters = population.duplicates if is_by_cluster else population.clusters
        self.partition = Partition(groups, population.duplicates, clusters)
        self.texts = self.partition.texts
        self.is_first_copy = are_first(first_alike(self.partition.cells_of(population.text_ids)))
        self.shares: list[pl.DataFrame] = []
        self.differences: list[pl.DataFrame] = []
        self.trends: list[pl.DataFrame] = []

    def _detected(self, emotion: str, found: Found) -> np.ndarray:
        if emotion not in found.emotions:
            return np.full(len(self.texts), np.nan)
        predicted, total = found.predicted(emotion), self.partition.total
        with np.errstate(invalid="ignore"):
            return total(predicted == 1) / total(~np.isnan(predicted))

    def _evidence(
        self, emotion: str, support: Support, found: Found
    ) -> tuple[Evidence, np.ndarray]:
        """Also whether all texts of each group have a label."""
        scores, known = _scores(emotion, found), support.known(emotion)
        evidence = support.evidence(emotion, known, scores)
        is_whole = self.partition.total(np.isnan(known)) == 0
        groups = self.partition.groups
        fill_whole_groups(
            evidence, known, filled(len(groups), lambda at: is_whole[groups[at]], bool)
        )
        return evidence, is_whole

    def add(self, emotion: str, support: Support, found: Found) -> None:
        self._add_tests(emotion, self._add_shares(emotion, support, found))

    def _add_shares(self, emotion: str, support: Support, found: Found) -> Shares:
        total, names = self.partition.total, pl.Series(self.breakdown.names, dtype=pl.String)
        detected = self._detected(emotion, found)
        evidence, is_whole = self._evidence(emotion, support, found)
        shares, counts = estimate_shares(evidence, self.partition), evidence.counts
        (low, high), times = shares.interval(), self.breakdown.times
        columns = {
            "emotion": emotion,
            "place": np.arange(len(names)),
            "value": names,
            "starts_on": pl.Series(self.breakdown.starts, dtype=pl.Date),
            "texts": self.texts,
            "labelled": np.where(is_whole, self.texts, total(counts & self.is_first_copy)).astype(
                int
            ),
            "detected_share": detected,
            "share": shares.share,
            "low": low,
            "high": high,
            "worth": np.where(np.isnan(shares.share), np.nan, shares.worth),
            "unreached": total(evidence.chances == 0) / self.texts,
            "p_of_move": _p_values_of_moves(shares, times),
        }
        self.shares.append(pl.DataFrame(columns))
        return shares

    def _add_tests(self, emotion: str, shares: Shares) -> None:
        names, times = pl.Series(self.breakdown.names, dtype=pl.String), self.breakdown.times
        in_time = bool(self.breakdown.by and self.breakdown.by.period)
        comparable = np.flatnonzero(~np.isnan(shares.share) & ~(in_time & np.isnan(times)))
        a, b = pairs_to_test(comparable, self.texts, in_time)
        if len(a):
            pairs = {"emotion": emotion, "value_a": names[a], "value_b": names[b]}
            self.differences.append(_rows(pairs, share_differences(shares, a, b)))
        if trend := share_trend(shares, times, self.partition):
            self.trends.append(_rows({"emotion": emotion}, trend))

    def store(self, support: Support, run_id: UUID | None) -> int:
        shares = pl.concat(self.shares)
        # A period's moves are one family, whatever periods come after it.
        by_period = pl.col("p_of_move").map_batches(_holm, pl.Float64).over("place")
        shares = shares.with_columns(moved=by_period < LEVEL).drop("p_of_move")
        families = [pl.concat(family) for family in (self.differences, self.trends) if family]
        tests = [each.with_columns(p_value=_holm(each["p_uncorrected"])) for each in families]
        return stored.store_measurement(
            support.evaluation,
            self.breakdown.by,
            support.random_labels,
            shares,
            pl.concat(tests, how="diagonal") if tests else pl.DataFrame(),
            run_id,
        )


def _scores(emotion: str, found: Found) -> np.ndarray:
    """A text without a readable answer gets the mean."""
    if emotion not in found.emotions:
        return np.zeros(len(found.rows))
    scores = found.scores(emotion).astype(float)
    is_read = np.isfinite(scores)
    scores[~is_read] = scores[is_read].mean() if is_read.any() else 0
    return scores


def _holm(p_values: pl.Series) -> pl.Series:
    return pl.Series(holm(p_values.to_list()))


def _rows(about: Columns, tested: Tested) -> pl.DataFrame:
    figures = {"value": tested.value, "low": tested.low, "high": tested.high}
    return pl.DataFrame(about | figures | {"p_uncorrected": tested.p_value})


def _p_values_of_moves(shares: Shares, times: np.ndarray) -> np.ndarray:
    """Of each period against the last one before it that has a share."""
    found, periods = np.ones(len(times)), np.flatnonzero(~np.isnan(shares.share + times))
    if len(periods) > 1:
        found[periods[1:]] = share_differences(shares, periods[1:], periods[:-1]).p_value
    return found


def publish_shares(
    support: Support, found: Found, breakdowns: Sequence[Breakdown], run_id: UUID | None
) -> list[int]:
    """Returns the id of each breakdown's measurement."""
    return [_publish(each, support, found, run_id) for each in breakdowns]


def _publish(breakdown: Breakdown, support: Support, found: Found, run_id: UUID | None) -> int:
    measurement = _Measurement(breakdown, support.population)
    for emotion in support.emotions or found.emotions:
        measurement.add(emotion, support, found)
    return measurement.store(support, run_id)


def moves(measurement_id: int) -> list[dict[str, Any]]:
    """The corrected shares that have moved, and had not when the corpus was last measured this way."""
    if (earlier := stored.earlier_shares(measurement_id)) is None:
        return []
    before, previous, found = {(row.emotion, row.value): row for row in earlier}, {}, []
    for row in stored.shares_of(measurement_id):
        if row.share is None:
            continue
        old = before.get((row.emotion, row.value))
        if row.period:
            old = previous.get(row.emotion) if row.moved and not (old and old.moved) else None
            previous[row.emotion] = row
        elif old and (old.low <= row.share <= old.high or row.low <= old.share <= row.high):
            old = None
        if old:
            own = ("corpus", "detector", "emotion", "attribute", "value", "share", "low", "high")
            told = {"previous_value": old.value, "previous_share": old.share}
            found.append({name: getattr(row, name) for name in own} | told)
    return found
