import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from affectbench.benchmarking.statistics import intervals
from affectbench.benchmarking.statistics.differences import paired_differences, unpaired_difference
from affectbench.benchmarking.statistics.outcomes import Outcomes, confusion, top_choices
from affectbench.benchmarking.statistics.resampling import resample
from affectbench.core.statistics import holm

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


def alone(*detectors, seed=0):
    return resample(detectors, np.arange(len(detectors[0].gold)), seed)


def overall(resamples, metric="macro_f1"):
    return {e.metric: e for e in intervals.overall(resamples, resamples.outcomes.predictable)}[
        metric
    ]


@pytest.mark.parametrize("count", [600, 9000])
def test_intervals_and_paired_differences_agree_with_scipy(count):
    gold = labels(count)
    a, b = noisy(gold, 0.2, 1), noisy(gold, 0.25, 2)
    first, second = alone(a, b)
    ours, theirs = overall(first), scipy_interval(lambda i: macro_f1(a, i), count)
    slack = (theirs.high - theirs.low) / 10
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=slack)
    ours = paired_differences(first, second)[0]
    theirs = scipy_interval(lambda i: macro_f1(a, i) - macro_f1(b, i), count)
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=slack * 2)
    assert ours.difference == pytest.approx(macro_f1(a, slice(None)) - macro_f1(b, slice(None)))


@pytest.mark.parametrize("found", [0, 3, 19, 20])
def test_a_share_gets_the_clopper_pearson_interval(found):
    rows = np.arange(100)[:, None]
    (resamples,) = alone(Outcomes(("a",), (rows < 20).astype(np.int8), rows < found))
    (recall,) = (e for e in intervals.by_emotion(resamples)["a"] if e.metric == "recall")
    exact = stats.binomtest(found, 20).proportion_ci()
    assert (recall.low, recall.high) == pytest.approx(exact, abs=0.025)


def test_copies_add_no_evidence():
    gold, copies = labels(40), np.repeat(np.arange(40), 25)
    pair = [noisy(gold, 0.2, 1), noisy(gold, 0.25, 2)]
    once, often = alone(*pair), resample([each.subset(copies) for each in pair], copies)
    assert vars(overall(often[0])) == pytest.approx(vars(overall(once[0])), abs=1e-5)
    p_values = [paired_differences(*both)[0].p_uncorrected for both in (once, often)]
    assert p_values[0] == pytest.approx(p_values[1], abs=1e-3)


@pytest.mark.parametrize("copies", [1, 5])
@pytest.mark.parametrize("mended", [0, 1, 4, 6, 12])
def test_few_disagreeing_groups_get_the_exact_p_value(mended, copies):
    gold, groups = labels(1000), np.repeat(np.arange(1000), copies)
    worse = noisy(gold, 0.2, 1)
    rows = np.flatnonzero((gold[:, 1] == 1) & ~worse.predicted[:, 1])[:mended]
    better = Outcomes(EMOTIONS, gold, worse.predicted.copy())
    better.predicted[rows, 1] = True
    for test in paired_differences(
        *resample([better.subset(groups), worse.subset(groups)], groups)
    ):
        assert test.p_uncorrected == min(1, 2 / 2**mended)
        assert test.low <= test.difference <= test.high and (test.low <= 0) == (mended < 6)


def test_the_sampled_permutation_test_agrees_with_scipy():
    gold = labels(400)
    a, b = noisy(gold, 0.2, 1), noisy(gold, 0.19, 2)
    both = Outcomes(EMOTIONS, np.vstack([gold, gold]), np.vstack([a.predicted, b.predicted]))
    theirs = stats.permutation_test(
        [np.arange(400), np.arange(400, 800)],
        lambda x, y: macro_f1(both, x) - macro_f1(both, y),
        permutation_type="samples",
        n_resamples=4000,
        rng=0,
    )
    ours = paired_differences(*alone(a, b))[0].p_uncorrected
    assert ours == pytest.approx(theirs.pvalue, abs=0.04) and 0.02 < ours < 0.9


def test_the_test_is_paired_even_across_runs():
    gold = labels(500)
    worse = noisy(gold, 0.3, 1)
    mended = worse.predicted.copy()
    mended[:30] = gold[:30] == 1
    (first,), (second,) = alone(Outcomes(EMOTIONS, gold, mended)), alone(worse)
    assert overall(first).low < overall(second).value < overall(first).high
    assert paired_differences(first, second)[0].p_uncorrected < 0.01
    assert unpaired_difference(first, *alone(worse, seed=1)).p_uncorrected > 0.2
    assert paired_differences(first, first)[0].p_uncorrected == 1


def test_a_large_gap_survives_the_correction_for_many_detectors():
    gold = labels(1000)
    good, bad = alone(noisy(gold, 0.05, 1), noisy(gold, 0.45, 2))
    assert holm([paired_differences(good, bad)[0].p_uncorrected] + [0.5] * 189)[0] < 0.05


def test_an_emotion_without_positives_is_left_out_and_a_rare_one_gets_no_interval():
    gold = (np.arange(100)[:, None] < [50, 2, 0]).astype(np.int8)
    (perfect,) = alone(Outcomes(EMOTIONS, gold, gold == 1))
    assert overall(perfect).low < overall(perfect).value == 1 == overall(perfect).high
    each = {e: {x.metric: x for x in found} for e, found in intervals.by_emotion(perfect).items()}
    assert list(each["c"]) == ["accuracy"]
    assert (each["b"]["f1"].value, each["b"]["f1"].low) == (1, None) and each["a"]["f1"].low > 0.9


def test_one_text_that_is_most_of_a_corpus_leaves_too_few_groups():
    groups = np.append(np.arange(200), np.zeros(800, int))
    (found,) = resample([noisy(labels(200), 0.2, 1).subset(groups)], groups)
    assert overall(found).low is None and overall(found, "accuracy").low is None


@given(
    st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 30), st.floats(0, 1), st.booleans()
)
def test_every_interval_holds_its_point(seed, count, width, error_rate, guessing):
    random = np.random.default_rng(seed)
    gold = (random.random((count, width)) < random.random(width) ** 2).astype(np.int8)
    predicted = (gold == 1) ^ (random.random(gold.shape) < error_rate)
    other = np.tile(random.random(width), (count, 1)) if guessing else gold == 1
    gold[1:][random.random((count - 1, width)) < 0.1] = -1
    emotions = tuple(map(str, range(width)))
    pair = [Outcomes(emotions, gold, each) for each in (predicted, other)]
    pair = resample(pair, random.integers(count, size=count))
    for found in pair:
        each = [e for estimates in intervals.by_emotion(found).values() for e in estimates]
        for e in [*intervals.overall(found, emotions), *each]:
            assert e.low is None or 0 <= e.low <= e.value <= e.high <= 1
    for test in paired_differences(*pair):
        assert 0 <= test.p_uncorrected <= 1
        assert test.low is None or test.low <= test.difference <= test.high


def test_tied_choices_share_the_text():
    scores = np.array([[0.5, 0.5, 0.9], [0.2, 0.4, 0.1], [0.3, 0.3, 0.3]])
    predicted = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 0]], bool)
    outcomes = Outcomes(
        EMOTIONS, np.eye(3, dtype=np.int8), predicted, top_choices(scores, predicted)
    )
    assert confusion(outcomes) == {("a", "a"): 0.5, ("a", "b"): 0.5, ("b", "b"): 1, ("c", None): 1}
    assert overall(*alone(outcomes), "accuracy").value == 0.5


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_follows_its_definition(p_values):
    ordered = sorted(p_values)
    for p, corrected in zip(p_values, holm(p_values), strict=True):
        steps = [(len(ordered) - k) * q for k, q in enumerate(ordered) if q <= p]
        assert corrected == pytest.approx(min(1, max(steps)))
