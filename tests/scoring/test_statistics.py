import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from affectbench.core.bootstrap import Outcomes, resample
from affectbench.core.statistics import holm, intervals, paired_differences

EMOTIONS = ("a", "b", "c")


def noisy(gold, error_rate, seed):
    flips = np.random.default_rng(seed).random(gold.shape) < error_rate
    return Outcomes(EMOTIONS, gold, (gold == 1) ^ flips)


def labels(count):
    random = np.random.default_rng(0)
    gold = (random.random((count, 3)) < [0.1, 0.3, 0.5]).astype(np.int8)
    return np.where(random.random(gold.shape) < 0.1, -1, gold)


def macro_f1(outcomes, indices):
    gold, predicted = outcomes.gold[indices], outcomes.predicted[indices]
    tp = ((gold == 1) & predicted).sum(axis=0)
    wrong = ((gold != -1) & ((gold == 1) != predicted)).sum(axis=0)
    return np.mean(2 * tp / (2 * tp + wrong))


def scipy_interval(statistic, count):
    options = {"n_resamples": 3000, "method": "percentile", "vectorized": False, "rng": 1}
    return stats.bootstrap([np.arange(count)], statistic, **options).confidence_interval


@pytest.mark.parametrize("count", [300, 9000])
def test_intervals_and_paired_differences_agree_with_scipy(count):
    gold = labels(count)
    a, b = noisy(gold, 0.2, 1), noisy(gold, 0.25, 2)
    first, second = resample([a, b])
    ours = next(i for i in intervals(first, False) if i.metric == "macro_f1")
    theirs = scipy_interval(lambda i: macro_f1(a, i), count)
    slack = (theirs.high - theirs.low) / 15
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=slack)
    ours = paired_differences(first, second, False)[0]
    theirs = scipy_interval(lambda i: macro_f1(a, i) - macro_f1(b, i), count)
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=slack * 1.5)
    assert ours.difference == pytest.approx(macro_f1(a, slice(None)) - macro_f1(b, slice(None)))


def test_the_test_is_paired_even_across_runs():
    gold = labels(500)
    worse = noisy(gold, 0.3, 1)
    mended = worse.predicted.copy()
    mended[:20] = gold[:20] == 1
    (first,), (second,) = resample([Outcomes(EMOTIONS, gold, mended)]), resample([worse])
    a, b = (next(i for i in intervals(r, False) if i.metric == "macro_f1") for r in (first, second))
    assert a.low < b.mean < a.high  # An unpaired test would see nothing.
    assert paired_differences(first, second, False)[0].p_uncorrected < 0.01
    assert paired_differences(first, first, False)[0].p_uncorrected == 1


def test_a_large_gap_survives_the_correction_for_many_detectors():
    gold = labels(1000)
    good, bad = resample([noisy(gold, 0.05, 1), noisy(gold, 0.45, 2)])
    assert holm([paired_differences(good, bad, False)[0].p_uncorrected] + [0.5] * 189)[0] < 0.05


def test_equally_good_detectors_differ_about_one_time_in_twenty():
    gold = labels(300)
    found = resample([noisy(gold, 0.2, seed) for seed in range(400)])
    tests = [paired_differences(*found[i : i + 2], False)[0] for i in range(0, 400, 2)]
    assert 0.01 <= np.mean([test.p_uncorrected < 0.05 for test in tests]) <= 0.10


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_follows_its_definition(p_values):
    ordered = sorted(p_values)
    for p, corrected in zip(p_values, holm(p_values), strict=True):
        steps = [(len(ordered) - k) * q for k, q in enumerate(ordered) if q <= p]
        assert corrected == pytest.approx(min(1, max(steps)))
