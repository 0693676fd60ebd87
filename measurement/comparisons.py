"""Comparing a breakdown's groups, with or without controls, as rows of the warehouse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from ..core.statistics import ANNOTATOR_CONTROL
from ..corpora.breakdowns import Breakdown
from .controls import Control
from .events import event_times
from .statistics.adjusted_shares import AdjustedShares
from .statistics.differences import (
    HypothesisTests,
    UntestedReason,
    omnibus_test,
    pairs_to_test,
    share_differences,
)
from .statistics.regression import ControlledShares
from .statistics.time_series import MIN_PERIODS_FOR_A_SLOPE
from .statistics.trends import event_effects, share_trend

_RESULT_SCHEMA = {
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "p_uncorrected": pl.Float64,
    "untested_because": pl.String,
}
_UNADJUSTED = {"value": "unadjusted", "low": "unadjusted_low", "high": "unadjusted_high"}
_TEST_SCHEMA = {
    **_RESULT_SCHEMA,
    "controls": pl.List(pl.String),
    **dict.fromkeys(["kind", "emotion", "within", "value_a", "value_b"], pl.String),
    "event_on": pl.Date,
    **dict.fromkeys(_UNADJUSTED.values(), pl.Float64),
}


@dataclass(frozen=True)
class Comparer:
    """Tests the pairs of groups, whether any groups differ, the trend, and the changes at events.

    Crossed groups are compared within each outer group, and never across them.
    """

    breakdown: Breakdown
    events: Sequence[date]
    controls: Sequence[Control]
    text_counts: np.ndarray

    def test_rows(
        self, emotion: str, plain: AdjustedShares, controlled: ControlledShares | None
    ) -> pl.DataFrame:
        """Return one emotion's rows of `store.share_tests`, without the corrected p-values.

        With controls, the tests are of the adjusted shares, and have the plain result beside them.
        """
        group_count = len(self.text_counts)
        uncontrolled = ControlledShares(plain, [None] * group_count, np.ones(group_count, bool), [])
        rows = self._rows(uncontrolled).with_columns(emotion=pl.lit(emotion))
        if controlled:
            is_effect = pl.col("kind") != "omnibus"
            unadjusted = rows.select(
                pl.when(is_effect).then(name).alias(alias) for name, alias in _UNADJUSTED.items()
            )
            names = [control.name for control in self.controls]
            is_unlinked = pl.col("untested_because").eq_missing("unlinked annotators")
            rows = self._rows(controlled).with_columns(
                *unadjusted,
                emotion=pl.lit(emotion),
                controls=pl.concat_list(pl.lit(names), pl.col("controls").fill_null([])),
                value=pl.when(is_unlinked & is_effect).then(None).otherwise("value"),
            )
        return rows

    def coefficient_rows(self, emotion: str, controlled: ControlledShares) -> pl.DataFrame:
        """Return one emotion's rows of `store.share_coefficients`: the groups', then the controls'."""
        frames = []
        for _, groups in self._families(controlled.shares):
            reference = max(
                groups,
                key=lambda group: (not controlled.untested_because[group], self.text_counts[group]),
                default=0,
            )
            others = groups[groups != reference]
            pairs = self._pairs(controlled, others, np.full(len(others), reference))
            named = pairs.rename({"value_a": "category", "value_b": "reference"})
            frames.append(named.with_columns(term=pl.lit(str(self.breakdown.by)), is_control=False))
        terms = [(control.name, *term) for control in self.controls for term in control.terms]
        names = pl.DataFrame(
            terms, dict.fromkeys(["term", "category", "reference"], pl.String), orient="row"
        )
        tests = pl.concat(map(_as_frame, controlled.coefficients))
        frames.append(tests.hstack(names).with_columns(is_control=True))
        rows = pl.concat(frames, how="diagonal").drop("controls").with_row_index("place")
        value = pl.when(pl.col("untested_because").is_null()).then("value")
        return rows.with_columns(value, emotion=pl.lit(emotion))

    def _families(self, shares: AdjustedShares) -> Iterator[tuple[str | None, np.ndarray]]:
        """Yield each outer group's name, or else None once, with the groups that have a share."""
        is_testable = ~np.isnan(shares.estimates.share)
        if self._are_periods:
            is_testable &= ~np.isnan(self.breakdown.times)
        within = np.array(self.breakdown.within, object)
        for name in dict.fromkeys(self.breakdown.within):
            yield name, np.flatnonzero(is_testable & (within == name))

    @property
    def _are_periods(self) -> bool:
        return bool(self.breakdown.by and self.breakdown.by.period)

    def _rows(self, shares: ControlledShares) -> pl.DataFrame:
        """Return the tests' rows. Which rows there are does not depend on the controls."""
        frames = [pl.DataFrame(schema=_TEST_SCHEMA)]
        for within, groups in self._families(shares.shares):
            frames += [
                frame.with_columns(kind=pl.lit(kind), within=pl.lit(within, pl.String))
                for kind, frame in (
                    *self._differences(shares, groups),
                    *self._changes(shares, groups),
                )
            ]
        return pl.concat(frames, how="diagonal")

    def _differences(
        self, shares: ControlledShares, groups: np.ndarray
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        if len(groups) < 2:
            return
        yield (
            "pair",
            self._pairs(shares, *pairs_to_test(groups, self.text_counts, self._are_periods)),
        )
        reasons = [shares.untested_because[group] for group in groups]
        testable = groups[[reason is None for reason in reasons]]
        if len(testable) > 1:
            omnibus = omnibus_test(shares.shares, testable)
        else:
            omnibus = HypothesisTests.single(len(groups), untested_because=_main_reason(reasons))
        yield "omnibus", _as_frame(omnibus)

    def _pairs(self, shares: ControlledShares, a: np.ndarray, b: np.ndarray) -> pl.DataFrame:
        reasons = [
            _main_reason([shares.untested_because[group] for group in pair])
            for pair in zip(a, b, strict=True)
        ]
        reason = pl.lit(pl.Series(reasons, dtype=pl.String))
        names = pl.Series(self.breakdown.names, dtype=pl.String)
        return _as_frame(share_differences(shares.shares, a, b)).with_columns(
            pl.when(reason.is_null()).then(pl.col("value", "low", "high", "p_uncorrected")),
            untested_because=pl.coalesce(reason, "untested_because"),
            value_a=names[a],
            value_b=names[b],
        )

    def _changes(
        self, shares: ControlledShares, groups: np.ndarray
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        """Yield the trend over these periods, and the changes in level and slope at each event."""
        if not self._are_periods:
            return
        is_estimated = shares.is_estimated[groups]
        times = np.full(len(self.text_counts), np.nan)
        times[groups[is_estimated]] = self.breakdown.times[groups[is_estimated]]
        reason = _main_reason([shares.untested_because[group] for group in groups[~is_estimated]])
        if len(groups) >= MIN_PERIODS_FOR_A_SLOPE:
            unknown = HypothesisTests.single(np.nan, untested_because=reason)
            yield "trend", _as_frame(share_trend(shares.shares, times) or unknown)
        if self.events:
            effects = event_effects(shares.shares, times, event_times(self.breakdown, self.events))
            for day, effect in zip(self.events, effects, strict=True):
                for change, test in effect._asdict().items():
                    yield f"{change} change", _as_frame(test).with_columns(event_on=day)


def _main_reason(reasons: Sequence[UntestedReason | None]) -> UntestedReason | None:
    """Choose among the reasons of some groups. More labels would not help a collinear one."""
    return "collinear" if "collinear" in reasons else next(filter(None, reasons), None)


def _as_frame(tests: HypothesisTests) -> pl.DataFrame:
    columns = {
        "value": tests.value,
        "low": tests.low,
        "high": tests.high,
        "p_uncorrected": tests.p_value,
        "untested_because": tests.untested_because,
        "controls": [[ANNOTATOR_CONTROL] if adjusted else None for adjusted in tests.is_adjusted],
    }
    return pl.DataFrame(columns, {**_RESULT_SCHEMA, "controls": pl.List(pl.String)}).fill_nan(None)
