"""The quick form of `make simulate`. Its limits allow for the noise of few trials."""

import numpy as np
import pytest
from scipy.stats import binom

import simulations
from affectbench.benchmarking.statistics.resampling import resample
from simulations import MAX_TYPE_1_ERROR_RATE, MIN_COVERAGE, SETTINGS, simulate

TRIALS = 200
LOWEST = binom.ppf(0.05, TRIALS, MIN_COVERAGE) / TRIALS
HIGHEST = binom.ppf(0.95, TRIALS, MAX_TYPE_1_ERROR_RATE) / TRIALS


@pytest.mark.parametrize(
    "name",
    [
        "300 texts, nearly perfect detectors",
        "300 texts, single-label",
        "40 texts, each 25 times",
        "300 texts, a few of them viral",
        "1,000 texts, emotions of 0.3% to 20%",
        "30 texts",
    ],
)
def test_intervals_hold_and_equal_detectors_seldom_differ(name):
    result = simulate(SETTINGS[name], TRIALS)
    assert result.interval_rate > 0.9 and result.coverage["macro_f1"] >= MIN_COVERAGE
    assert min(result.coverage.values()) >= LOWEST and result.type_1_error_rate <= HIGHEST


def test_many_rare_emotions_get_no_interval():
    assert simulate(SETTINGS["500 texts, 200 emotions of 0.5%"], 2).interval_rate == 0


def test_the_simulation_catches_resampling_that_ignores_groups(monkeypatch):
    monkeypatch.setattr(
        simulations, "resample", lambda each, groups: resample(each, np.arange(len(groups)))
    )
    result = simulate(SETTINGS["300 texts, each tripled"], 100)
    assert result.coverage["macro_f1"] < LOWEST and result.type_1_error_rate > HIGHEST
