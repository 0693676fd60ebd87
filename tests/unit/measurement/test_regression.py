"""Controls and weights. `make measuring ARGS="regression weights"` runs the trials in full."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import regression_trials as trials
from affectbench.measurement.distinctive_words import term_matrix
from affectbench.measurement.statistics.differences import share_differences
from affectbench.measurement.statistics.least_squares import RegressionDesign, fit_least_squares
from affectbench.measurement.statistics.log_odds import log_odds_z_scores
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.pseudo_outcomes import PseudoOutcomes
from affectbench.measurement.statistics.regression import Regression
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.weighted_shares import with_finite_population_correction
from regression_trials import adjusted, categories, number
from share_trials import Known
from study_trials import FIRST, SECOND, covers, rates

COUNT = 2000


def random_sample(random, chance=0.2):
    labels = (random.random(COUNT) < 0.3).astype(float)
    scores = labels + random.normal(0, 0.5, COUNT)
    labels[random.random(COUNT) >= chance] = np.nan
    return LabelledSample(labels, np.full(COUNT, chance), scores)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans())
def test_the_fit_and_its_two_way_covariance_equal_a_plain_one_of_statsmodels(seed, is_weighted):
    random = np.random.default_rng(seed)
    groups, source, authors = (random.integers(size, size=COUNT) for size in (3, 4, 80))
    duplicates = np.minimum(np.arange(COUNT), random.integers(2 * COUNT, size=COUNT))
    times = random.integers(50, size=COUNT) * 1e6 + 1.6e9
    values = random.normal(size=COUNT) + groups + source + times / 1e8
    weights = random.random(COUNT) if is_weighted else np.ones(COUNT)
    design = RegressionDesign(
        Partition(groups, duplicates, authors), [categories(source), number(times)]
    )
    ours = fit_least_squares(design, values, weights / weights.sum())

    controls = np.column_stack([np.eye(4)[source, 1:], times / 1e6])
    matrix = np.column_stack([np.eye(3)[groups], controls - np.average(controls, 0, weights)])
    options = {"groups": np.column_stack([duplicates, authors]), "use_correction": False}
    theirs = sm.WLS(values, matrix, weights).fit(cov_type="cluster", cov_kwds=options)
    units = np.array([1] * 6 + [1e6])
    assert ours.parameters * units == pytest.approx(theirs.params)
    assert sum(ours.covariances) * np.outer(units, units) == pytest.approx(
        theirs.cov_params(), abs=1e-10
    )


def test_the_mean_pseudo_outcome_is_the_share():
    sample = random_sample(np.random.default_rng(0))
    estimates = estimate_shares(sample, Partition(np.zeros(COUNT, int), np.arange(COUNT), None))
    outcomes = PseudoOutcomes(sample, estimates.score_coefficient[0])
    assert estimates.score_coefficient[0] > 0
    assert outcomes.values().mean() == pytest.approx(estimates.share[0])


@pytest.mark.parametrize("has_label", [False, True])
@pytest.mark.parametrize("is_confounded", [False, True])
def test_a_viral_post_in_a_third_group_does_not_distort_a_difference(has_label, is_confounded):
    def trial(random):
        groups, likes = np.arange(COUNT) % 3, random.integers(5, 30, COUNT).astype(float)
        wave = (random.random(COUNT) < 0.5 + 0.3 * is_confounded * (groups - 1)).astype(int)
        gold = (random.random(COUNT) < 0.25 + 0.15 * groups).astype(float)
        is_drawn = random.random(COUNT) < 0.2
        likes[np.flatnonzero((groups == 2) & (is_drawn == has_label))[0]] = 200_000
        sample = LabelledSample(np.where(is_drawn, gold, np.nan), np.full(COUNT, 0.2), gold * 0)
        partition = Partition(groups, np.arange(COUNT), None, likes)
        fit = adjusted(sample, Regression(partition, [categories(wave)]))
        truth = sm.WLS(gold, np.column_stack([np.eye(3)[groups], wave]), likes).fit().params
        tested = share_differences(fit.shares, SECOND, FIRST)
        return [covers(tested, truth[1] - truth[0]), (tested.value[0] - 0.15) ** 2]

    covered, squared_error = rates(trial, 40)
    assert covered >= 0.9 and (is_confounded or squared_error < 0.1**2)


def test_small_categories_extreme_numbers_and_collinear_groups_get_no_test():
    random = np.random.default_rng(1)
    groups = np.repeat([0, 1, 2, 3], [900, 900, 180, 20])
    source = np.where(groups == 2, 2, random.integers(2, size=COUNT))
    source[:15] = 3
    likes = random.pareto(0.7, COUNT)
    covariates = [categories(source), number(likes), number(np.log1p(likes))]
    regression = Regression(Partition(groups, np.arange(COUNT), None), covariates)
    fit = adjusted(random_sample(random), regression)
    assert fit.untested_because == [None, None, "collinear", "too few labels"]
    reasons = [test.untested_because[0] for test in fit.coefficients]
    assert reasons == [None, "collinear", "too few labels", "too few labels", None]


def test_a_control_that_only_repeats_another_changes_no_difference():
    random = np.random.default_rng(2)
    groups, source = random.integers(2, size=COUNT), random.integers(3, size=COUNT)
    sample, partition = random_sample(random), Partition(groups, np.arange(COUNT), None)
    once, twice = (
        adjusted(sample, Regression(partition, [categories(source), *more]))
        for more in ([], [number(source * 1000.0)])
    )
    expected, found = (share_differences(each.shares, SECOND, FIRST) for each in (once, twice))
    assert twice.untested_because == [None, None]
    assert (found.value, found.low) == (pytest.approx(expected.value), pytest.approx(expected.low))


def test_equal_weights_give_the_plain_share_and_a_labelled_viral_text_adds_no_width():
    sample = random_sample(np.random.default_rng(3))
    groups, rows = np.zeros(COUNT, int), np.arange(COUNT)

    def interval(sample, weights):
        partition = Partition(groups, rows, None, weights)
        estimates = with_finite_population_correction(
            estimate_shares(sample, partition), sample, partition
        )
        return np.ravel(estimates.interval())

    plain = interval(sample, None)
    assert interval(sample, np.full(COUNT, 3.0)) == pytest.approx(plain, abs=0.003)
    viral = np.where(rows == np.flatnonzero(sample.is_labelled)[0], COUNT, 1.0)
    certain = replace(sample, inclusion_probabilities=np.where(viral > 1, 1, 0.2))
    assert np.ptp(interval(certain, viral)) < np.ptp(plain)
    missed = np.where(rows == np.flatnonzero(~sample.is_labelled)[0], COUNT, 1.0)
    assert np.ptp(interval(sample, missed)) > 0.7
    assert np.isnan(interval(sample, missed**1.2)).all()


@pytest.fixture(scope="module")
def known():
    random = np.random.default_rng(0)
    gold = (random.random((3000, 1)) < 0.3).astype(float)
    return Known(gold, gold + random.normal(0, 0.5, gold.shape), np.arange(3000))


def test_adjusted_differences_and_weighted_shares_are_covered(known):
    *covered, error, error_alone = rates(partial(trials.difference_trial, known, is_blind=True), 60)
    assert np.min(covered) > 0.88 and error < error_alone
    covered, width, _, *false = rates(partial(trials.weight_trial, known, tail=1), 60)
    assert covered > 0.88 and width < 0.08 and np.max(false) < 0.12


def test_the_log_odds_follow_monroes_formula():
    counts, others = np.array([30.0, 10, 60]), np.array([10.0, 40, 150])
    prior = 1000 * (counts + others) / 300
    delta = np.log((30 + prior[0]) / (100 + 1000 - 30 - prior[0]))
    delta -= np.log((10 + prior[0]) / (200 + 1000 - 10 - prior[0]))
    expected = delta / np.sqrt(1 / (30 + prior[0]) + 1 / (10 + prior[0]))
    assert log_odds_z_scores(counts, others, counts + others)[0] == pytest.approx(expected)


def test_terms_need_three_clusters_and_skip_links_mentions_and_clause_ends():
    texts = ["Que RAIVA, hoje 😡 @ana http://x.co/a"] * 3 + ["só cópias"] * 3
    terms, has_term = term_matrix(pl.Series(texts), np.array([1, 2, 3, 4, 4, 4]))
    assert terms == ["hoje 😡", "que raiva", "hoje", "que", "raiva", "😡"]
    assert has_term.sum(axis=1).tolist() == [6, 6, 6, 0, 0, 0]
    assert term_matrix(pl.Series(["", "!"]), np.arange(2))[0] == []
