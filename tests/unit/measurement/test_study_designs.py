"""Quick forms of `make measuring ARGS=studies`, and our estimators against statsmodels."""

from functools import partial

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

import study_trials as trials
from affectbench.annotation.statistics import assign_at_random
from affectbench.corpora.duplicates.groups import author_groups
from affectbench.measurement.statistics.adjusted_shares import adjust_shares
from affectbench.measurement.statistics.annotator_effects import Votes
from affectbench.measurement.statistics.differences import omnibus_test, share_differences
from affectbench.measurement.statistics.multiplicity import correct_p_values, significant_drifts
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.time_series import (
    _AUTOCORRELATION_PRIOR,
    _AUTOCORRELATIONS,
    _STANDARD_DEVIATIONS,
    _process_posterior,
)
from affectbench.measurement.statistics.trends import share_trend
from study_trials import FIRST, SECOND, Study, rates


@pytest.fixture(scope="module")
def votes():
    """Three annotators, who find anger in about 24%, 47% and 17% of the texts."""
    random = np.random.default_rng(0)
    felt = random.normal(size=(4000, 1, 1)) + random.normal(size=(4000, 3, 1))
    return felt < 2**0.5 * stats.norm.ppf([[0.24], [0.47], [0.17]])


@pytest.mark.parametrize("design", ["dealt", "20% overlap", "10 shared texts", "one against three"])
def test_annotators_who_differ_make_no_difference(votes, design):
    tested, found, *_, covered = rates(partial(trials.annotators_trial, votes, design, 0), 60)
    assert tested == 1 and found <= 0.1 and covered >= 0.9


@pytest.mark.parametrize("design", ["dealt", "20% overlap"])
def test_a_real_gap_is_found_through_the_annotators(votes, design):
    assert rates(partial(trials.annotators_trial, votes, design, 0.2), 40)[1] >= 0.8


def test_unlinked_annotators_get_no_test(votes):
    study = Study.of(votes[:600], np.arange(600) // 100)
    gets = np.array([study.groups < 3, study.groups >= 3])
    (measured,) = study.measured(gets, np.ones(600))
    tested = share_differences(measured, np.array([0, 0]), np.array([1, 3]))
    assert tested.untested_because == [None, "unlinked annotators"] and np.isnan(
        tested.p_value
    ).tolist() == [
        False,
        True,
    ]
    assert share_trend(measured, np.arange(6.0)).untested_because == ["unlinked annotators"]
    assert omnibus_test(measured, np.arange(6)).p_value[0] > 0.01
    assert omnibus_test(measured, np.arange(4)).value == [3]


def test_the_annotators_effects_are_those_of_statsmodels(votes):
    random = np.random.default_rng(0)
    study, gets = Study.of(votes[:300], np.arange(300) % 2), random.random((3, 300)) < 0.5
    gets[study.groups, np.arange(300)] = True
    (measured,) = study.measured(gets, np.ones(300))
    rows, annotators = np.nonzero(gets.T)
    design = np.column_stack([np.eye(2)[study.groups[rows]], np.eye(3)[annotators][:, 1:]])
    structure = sm.cov_struct.Exchangeable()
    structure.dep_params = 0.5
    model = sm.GEE(
        votes[rows, annotators, 0].astype(float),
        design,
        rows,
        cov_struct=structure,
        update_dep=False,
    )
    contrast = (measured.annotator_mix[1] - measured.annotator_mix[0])[1:3]
    assert np.diff(measured.adjustments)[0] == pytest.approx(contrast @ model.fit().params[2:])


def test_a_strict_review_of_one_group_makes_no_difference():
    each, said = np.arange(800), np.tile([0.0, 1], 400)
    reviewed = np.where((each < 400) & (each % 4 == 1), 0, said)
    sample, partition = (
        LabelledSample(reviewed, np.ones(800), each * 0.0),
        Partition(each // 400, each, None),
    )
    votes = Votes(each, each * 0, said, np.ones(800))
    measured = adjust_shares(estimate_shares(sample, partition), sample, votes, partition)
    assert measured.estimates.share == pytest.approx([0.25, 0.5])
    assert share_differences(measured, FIRST, SECOND).value[0] == pytest.approx(0)


def test_the_covariance_is_the_two_way_one_of_statsmodels():
    random = np.random.default_rng(0)
    study = trials.with_retweets(random, 1500, 40)[0]
    study = Study(study.votes, random.integers(2, size=1500), study.duplicates, study.authors)
    (measured,) = study.measured(np.ones((1, 1500), bool), np.ones(1500))
    fitted = sm.OLS(study.votes.ravel().astype(float), np.eye(2)[study.groups]).fit()
    theirs = cov_cluster_2groups(fitted, study.authors, study.duplicates, use_correction=False)[0]
    assert measured.covariance == pytest.approx(theirs)


def test_retweets_do_not_chain_authors_into_one_cluster():
    covered, width = rates(partial(trials.retweets_trial, 400, False), 100)
    assert covered >= 0.9 and width <= 0.13


def test_authors_in_both_groups_neither_invent_nor_hide_a_gap():
    assert rates(partial(trials.panel_trial, True, 0), 200)[0] <= 0.08
    assert rates(partial(trials.panel_trial, False, 0.1), 100)[0] >= 0.7


def test_a_series_that_wanders_has_no_trend_and_one_that_rises_has():
    def found(deviation, slope):
        return rates(
            partial(trials.autocorrelated_trial, np.full(24, 100), 2400, 0.6, deviation, slope), 150
        )[1]

    assert found(0.08, 0) <= 0.08 and found(0.02, 0.01) >= 0.8


def test_the_kalman_filter_gives_the_restricted_likelihood():
    random, times = np.random.default_rng(0), np.array([0.0, 1, 2, 5, 6, 7, 11])
    shares, variances, line = (
        random.random(7),
        random.random(7) / 50,
        np.vander(times, 2, increasing=True),
    )

    def likelihood(correlation, deviation):
        covariance = deviation**2 * correlation ** np.abs(times - times[:, None]) + np.diag(
            variances
        )
        fitted = sm.GLS(shares, line, covariance).fit()
        return (
            np.exp(-fitted.ssr / 2)
            * (np.linalg.det(fitted.normalized_cov_params) / np.linalg.det(covariance)) ** 0.5
        )

    expected = np.outer(_AUTOCORRELATION_PRIOR, _STANDARD_DEVIATIONS) * [
        [likelihood(c, d) for d in _STANDARD_DEVIATIONS] for c in _AUTOCORRELATIONS
    ]
    assert _process_posterior(shares, line, variances) == pytest.approx(expected / expected.sum())


def test_the_omnibus_test_is_pearsons_for_independent_labels():
    study = trials.series(
        np.array([0.4, 0.5, 0.45, 0.55]), np.array([300, 200, 400, 100]), np.random.default_rng(0)
    )
    (measured,) = study.measured(np.ones((1, 1000), bool), np.ones(1000))
    table = stats.contingency.crosstab(study.groups, study.votes.ravel()).count
    assert omnibus_test(measured, np.arange(4)).p_value[0] == pytest.approx(
        stats.chi2_contingency(table).pvalue
    )


def test_a_run_has_one_correction_and_a_pair_needs_its_omnibus_test():
    tests = [
        (0, "omnibus", 0.01),
        (0, "pair", 0.01),
        (0, "trend", None),
        (1, "omnibus", 0.2),
        (1, "pair", 0.001),
        (1, "pair", 0.3),
        (1, "trend", 0.04),
    ]
    table = pl.DataFrame(tests, ["breakdown", "kind", "p_uncorrected"], orient="row").with_columns(
        emotion=0, within=None
    )
    found, primary = correct_p_values(table, looks=1)
    assert primary == 3 and found["p_value"].round(6).to_list() == [
        0.03,
        0.03,
        None,
        0.2,
        0.2,
        0.9,
        0.08,
    ]
    assert correct_p_values(table, looks=2)[0]["p_value"][0] == pytest.approx(0.06)


def test_many_attributes_looks_and_weeks_seldom_give_a_false_alarm(votes):
    for trial in (trials.attributes_trial, trials.top_ups_trial):
        assert rates(partial(trial, votes), 30) <= 0.1
    assert rates(lambda random: any(trials.weekly_drifts(votes, 0, random)), 30) <= 0.1
    assert [*trials.weekly_drifts(votes, 0.7, np.random.default_rng(0))][-1]
    assert (
        significant_drifts(np.array([0.0009]), 0)[0]
        and not significant_drifts(np.array([0.0009]), 60)[0]
    )


@given(st.lists(st.integers(0, 3), min_size=1, max_size=80), st.integers(1, 4), st.floats(0, 1))
def test_every_stratum_is_dealt_evenly(strata, annotators, overlap):
    strata = np.array(strata)
    gets = assign_at_random(strata, annotators, overlap, strata < 0, np.random.default_rng(0))
    assert {*gets.sum(axis=0)} <= {1, annotators}
    for stratum in {*strata}:
        own = gets[:, strata == stratum]
        assert np.ptp(own.sum(axis=1)) <= 1
        assert annotators == 1 or abs(own.all(axis=0).sum() - overlap * own.shape[1]) <= 1


def test_a_copy_goes_with_the_author_of_its_original():
    texts = ["RT @b: ...", "de a", "o original de b", "de b", "de ninguém", "o original de b!"]
    groups = author_groups(np.array([0, 1, 0, 3, 4, 0]), texts, ["a", "a", "b", "b", None, "c"])
    assert groups.tolist() == [0, 1, 0, 0, 4, 0]
