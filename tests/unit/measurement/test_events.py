"""The changes at an event: against statsmodels, and a quick form of `make measuring ARGS=events`."""

from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from affectbench.corpora.attributes import BreakdownAttribute
from affectbench.corpora.dates import period_starts, time_in_periods
from affectbench.measurement.statistics.trends import event_effects, split_at_events
from event_trials import event_trial
from share_trials import Known
from study_trials import Study, rates, series


def counted(shares, texts):
    study = series(shares, texts, np.random.default_rng(0))
    count = len(study.groups)
    return study.measured(np.ones((1, count), bool), np.ones(count))[0]


def test_the_changes_are_the_coefficients_of_statsmodels():
    times, texts = np.arange(100.0, 120), np.arange(50, 250, 10)
    measured = counted(0.2 + 0.3 * (times > 108), texts)
    (effect,) = event_effects(measured, times, np.array([108.25]))
    kept = times != 108
    since = times[kept] + 0.5 - 108.25
    design = np.column_stack([since**0, since, since > 0, since * (since > 0)])
    fitted = sm.WLS(measured.estimates.share[kept], design, texts[kept]).fit()
    assert [effect.level.value[0], effect.slope.value[0]] == pytest.approx(fitted.params[2:])
    assert effect.level.p_value < 0.01 and effect.slope.p_value > 0.05


def test_a_second_event_does_not_leak_into_the_first():
    times = np.arange(30.0)
    measured = counted(0.2 + 0.5 * (times >= 20), np.full(30, 1000))
    first, second = event_effects(measured, times, np.array([10, 20]))
    assert first.level.low < 0 < first.level.high and first.slope.low < 0 < first.slope.high
    assert second.level.value == pytest.approx(0.5, abs=0.04)


def test_a_short_side_or_other_annotators_give_no_test():
    times = np.arange(12.0)
    measured = counted(np.full(12, 0.3), np.full(12, 50))
    short, shorter = (event_effects(measured, times, np.array([t]))[0].level for t in (5, 2))
    assert short.untested_because == shorter.untested_because == ["too few periods"]
    assert np.isnan([short.value, short.p_value, shorter.value]).ravel().tolist() == [0, 1, 1]

    study = Study.of(np.arange(600)[:, None, None].repeat(2, 1) % 3 == 0, np.arange(600) // 50)
    (apart,) = study.measured(np.array([study.groups < 6, study.groups >= 6]), np.ones(600))
    (effect,) = event_effects(apart, times, np.array([6]))
    assert effect.level.untested_because == ["unlinked annotators"]


@given(
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["day", "week", "month", "quarter", "year"]),
)
def test_a_period_is_left_out_unless_the_event_is_on_its_first_day(day, period):
    (start,) = period_starts(pl.Series([str(day)]), BreakdownAttribute("d", period), None, "en")
    times = time_in_periods(start, period) + np.array([-1, 0, 1])
    before, after = split_at_events(times, np.array([time_in_periods(day, period)]))
    assert (list(before), list(after)) == ([0], [1, 2] if day == start else [2])


@pytest.mark.parametrize("options", [{"deviation": 0.05}, {"is_blind_after": True}])
def test_a_placebo_date_is_seldom_significant_and_a_real_jump_is(options):
    random = np.random.default_rng(0)
    gold = (random.random((2000, 1)) < 0.3).astype(float)
    known = Known(gold, gold + random.normal(0, 0.35, gold.shape), np.arange(2000))
    trial = partial(event_trial, known, np.full(24, 100), labels=1200, **options)
    assert rates(trial, 80)[:2].max() <= 0.09
    found, _, *covered = rates(partial(trial, level=0.35), 40)
    assert found >= 0.8 and min(covered) >= 0.9
