import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from affectbench.annotation.statistics import (
    SamplingFrame,
    allocate_to_strata,
    draw_stratified_sample,
    find_skipped_rows,
    rank_by_uncertainty,
)
from affectbench.measurement.statistics.differences import pairs_to_test, share_differences
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.trends import share_trend
from share_trials import Known, adjusted_shares, coverage, false_differences, false_trends, gains


def made_up(skill, authors=None, count=1500, rates=(0.03, 0.3)):
    """With `authors`, half of what decides a label is its author's."""
    random, each = np.random.default_rng(1), np.arange(count)
    clusters = each % authors if authors else each
    felt = random.normal(size=(count, len(rates)))
    felt = (felt + random.normal(size=felt.shape)[clusters]) / 2**0.5
    gold = (felt < stats.norm.ppf(rates)).astype(float)
    return Known(
        gold, skill * gold + random.normal(0, 0.35, gold.shape), each, clusters if authors else None
    )


def test_labels_alone_give_the_exact_binomial_interval():
    known = made_up(0)
    for sample in known.sampled([100], np.random.default_rng(0)):
        exact = stats.binomtest(int(np.nansum(sample.labels)), 100).proportion_ci()
        assert np.ravel(estimate_shares(sample, known.partition()).interval()) == pytest.approx(
            exact
        )


def test_the_estimate_is_the_tuned_prediction_powered_mean():
    known = made_up(1)
    sample = known.sampled([300], np.random.default_rng(0))[1]
    rows = ~np.isnan(sample.labels)
    line = stats.linregress(sample.scores[rows], sample.labels[rows])
    expected = line.intercept + line.slope * sample.scores.mean()
    assert estimate_shares(sample, known.partition()).share[0] == pytest.approx(expected)


def test_intervals_hold_after_an_uneven_top_up():
    groups = np.searchsorted([1000, 1400], np.arange(1500), "right")
    overall, by_group = coverage(made_up(0.8), [50, 50], groups, 300, by_groups=True)
    assert min(overall.min(), by_group.min()) >= 0.93


def test_a_good_detector_narrows_and_a_bad_one_never_widens():
    by_error, by_width, widest = gains(made_up(1), 200, 150)
    assert by_error[1] > 2 and by_width[1] > 2 and widest <= 1
    for skill in (0, -1):
        by_error, _, widest = gains(made_up(skill), 200, 100)
        assert by_error == pytest.approx(1, abs=0.03) and widest <= 1


@pytest.mark.parametrize("authors", [None, 40])
def test_random_groups_seldom_differ_though_the_detector_is_blind_in_one(authors):
    known = made_up(0.8, authors, rates=(0.3,))
    assert false_differences(known, 300, True, 300)[1] <= 0.08
    assert false_trends(known, 300, True, 300).max() <= 0.08


def test_copies_are_one_piece_of_evidence():
    labels, texts = np.tile([1.0, 0, 0, 0], 10), np.arange(40)

    def interval(copies):
        rows = np.repeat(texts, copies)
        sample = LabelledSample(labels[rows], np.ones(len(rows)), np.zeros(len(rows)))
        return np.ravel(estimate_shares(sample, Partition(rows * 0, rows, rows)).interval())

    assert interval(25) == pytest.approx(interval(1))


def test_a_viral_text_counts_also_if_its_label_never_came():
    each = np.arange(1000)
    units, labels = np.minimum(each, 700), np.where(each < 100, 0.0, np.nan)
    sample = LabelledSample(labels, np.where(each < 700, 1 / 7, 0.5), each * 0.0)
    _, high = estimate_shares(sample, Partition(each * 0, units, units)).interval()
    assert high[0] > 0.28


def test_texts_outside_every_sample_widen_the_interval_and_then_end_it():
    def shares(unreached):
        each, chances = np.arange(1000), np.where(np.arange(1000) < 1000 - unreached, 0.2, 0)
        labels = np.where(each < 100, each % 2, np.nan)
        return estimate_shares(
            LabelledSample(labels, chances, each * 0.0), Partition(each * 0, each, each)
        )

    (low, high), widened = shares(0).interval(), shares(80).interval()
    assert np.ravel(widened) == pytest.approx(np.ravel([low * 0.92, high * 0.92 + 0.08]))
    assert np.isnan([shares(101).share, *shares(101).interval()]).all()


def counted(positives, size):
    groups = np.repeat(np.arange(len(positives)), size)
    each = np.arange(len(groups))
    labels = (each % size < np.array(positives)[groups]).astype(float)
    partition = Partition(groups, each, each)
    return adjusted_shares(LabelledSample(labels, np.ones(len(each)), each * 0.0), partition)


def test_a_difference_is_as_newcombe_published_it():
    tested = share_differences(counted([9, 3], 10), np.array([0]), np.array([1]))
    assert [tested.low[0], tested.high[0]] == pytest.approx([0.1013, 0.8387], abs=1e-4)


@given(st.lists(st.integers(0, 30), min_size=6, max_size=9))
def test_a_p_value_is_small_where_its_interval_leaves_out_zero(positives):
    shares, periods = counted(positives, 30), np.arange(len(positives))
    trend = share_trend(shares, periods.astype(float))
    assert trend.value[0] == pytest.approx(
        np.polyfit(periods, shares.adjusted_share, 1)[0], abs=1e-9
    )
    for tested in (trend, share_differences(shares, *pairs_to_test(periods, periods, True))):
        assert ((tested.p_value < 0.05) == ((tested.low > 0) | (tested.high < 0))).all()


@pytest.mark.parametrize(
    ("sheet", "passed"),
    [
        ("x" * 30 + "." * 70, 0),
        ("x" * 30 + "." * 40 + "x" * 30, 0),
        ("xx.x" * 10 + "." * 60, 10),
        (".x" * 50, 50),
    ],
)
def test_stopping_is_random_and_passing_over_is_not(sheet, passed):
    assert find_skipped_rows(np.array(list(sheet)) == "x").sum() == passed


def test_each_text_is_drawn_as_often_as_its_chance_says():
    """Over two rounds, with copies, other strata in the second, and texts that came between."""
    random, copies = np.random.default_rng(0), np.where(np.arange(120) % 10, 1, 3)
    often, stated = np.zeros((2, 120))
    for _ in range(1500):
        chances, drawn = np.zeros(120), np.zeros(120, bool)
        for count, strata in ((90, np.zeros(90, int)), (120, (np.arange(120) % 4 == 0) * 1)):
            pool = SamplingFrame(
                copies[:count], strata, chances[:count], drawn[:count], drawn[:count]
            )
            rows, chances[:count] = draw_stratified_sample(pool, 20, random.random(count))
            assert len(set(rows)) == 20 and not drawn[rows].any()
            drawn[rows] = True
        often, stated = often + drawn / 1500, stated + chances / 1500
    assert np.abs(often - stated).max() < 0.05 and stated.min() > 0


@given(st.lists(st.integers(1, 500), min_size=1, max_size=12), st.integers(12, 700))
def test_every_stratum_gets_labels_and_none_more_than_it_has(sizes, wanted):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    given = allocate_to_strata(
        SamplingFrame(strata * 0 + 1, strata, strata * 0.0, strata < 0, strata < 0), wanted
    )
    assert given.sum() == min(wanted, sum(sizes)) and (given >= 1).all() and (given <= sizes).all()


def test_doubt_about_a_rare_emotion_teaches_as_much_as_doubt_about_a_common_one():
    scores = np.array([[0.5, 0.0]] * 6 + [[0.0, 0.1], [1.0, 0.0]])
    assert rank_by_uncertainty(scores).tolist() == [6, 0, 1, 2, 3, 4, 5, 7]
