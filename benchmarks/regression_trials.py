"""`make measuring ARGS=regression`: adjusted differences and weighted shares, on real texts and scores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from affectbench.annotation.statistics import SamplingFrame, draw_stratified_sample
from affectbench.core.statistics import SIGNIFICANCE_LEVEL
from affectbench.measurement.statistics.adjusted_shares import adjust_shares
from affectbench.measurement.statistics.annotator_effects import Votes
from affectbench.measurement.statistics.differences import share_differences
from affectbench.measurement.statistics.least_squares import Covariate
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.pseudo_outcomes import PseudoOutcomes
from affectbench.measurement.statistics.regression import ControlledShares, Regression
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.trends import share_trend
from affectbench.measurement.statistics.weighted_shares import with_finite_population_correction
from harness import Row
from share_trials import Known
from study_settings import at_least, at_most
from study_trials import FIRST, SECOND, Random, Study, covers, rates, who_labels

LABELS, TEXTS, AUTHORS = 400, 6000, 400
SOURCE_SHARES = (0.5, 0.3, 0.15, 0.05)


def categories(codes: np.ndarray) -> Covariate:
    return Covariate(codes, np.eye(codes.max() + 1)[:, 1:], reference=0)


def number(values: np.ndarray) -> Covariate:
    distinct, codes = np.unique(values, return_inverse=True)
    return Covariate(codes, (distinct - values.mean())[:, None], reference=None)


def posts(known: Known, random: Random) -> Known:
    """Draw a corpus from the real texts. A tenth are copies, and authors lean towards or against anger."""
    originals = np.arange(TEXTS)
    copies = np.arange(TEXTS * 9 // 10, TEXTS)
    originals[copies] = random.integers(TEXTS // 30, size=len(copies))
    rows = random.integers(len(known.gold), size=TEXTS)[originals]
    is_loyal = random.random(TEXTS) < 0.5
    sides = np.where(is_loyal, known.gold[rows, 0], random.integers(2, size=TEXTS)).astype(int)
    authors = 2 * random.integers(AUTHORS // 2, size=TEXTS) + sides
    return Known(known.gold[rows], known.scores[rows], originals, authors)


def draw(corpus: Known, random: Random, weights: np.ndarray | None = None) -> list[LabelledSample]:
    """Draw distinct texts as `sample` does, for a weight if there is one."""
    _, unit = np.unique(corpus.duplicates, return_inverse=True)
    copies = np.bincount(unit)
    none = np.zeros(len(copies), bool)
    totals = None if weights is None else np.bincount(unit, weights)
    frame = SamplingFrame(copies, none.astype(int), none.astype(float), none, none, totals)
    drawn, chances = draw_stratified_sample(frame, LABELS, random.random(len(copies)))
    is_drawn = np.isin(unit, drawn)
    return [
        LabelledSample(np.where(is_drawn, labels, np.nan), chances[unit], scores)
        for labels, scores in zip(corpus.gold.T, corpus.scores.T, strict=True)
    ]


def blind_where(corpus: Known, mask: np.ndarray, random: Random) -> Known:
    """On these texts the scores are shuffled and too high."""
    blind = random.permutation(corpus.scores) + corpus.scores.std(axis=0)
    return replace(corpus, scores=np.where(mask[:, None], blind, corpus.scores))


def adjusted(
    sample: LabelledSample, regression: Regression, votes: Votes | None = None
) -> ControlledShares:
    partition = regression.partition
    whole = Partition(partition.groups * 0, partition.duplicates.cluster_of_text, None)
    coefficient = estimate_shares(sample, whole).score_coefficient[0]
    plain = adjust_shares(estimate_shares(sample, partition), sample, votes, partition)
    outcomes = PseudoOutcomes(sample, coefficient)
    return regression.adjust(plain, outcomes, votes)


def least_squares(labels: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    """The coefficients with every label known, without the intercept."""
    return np.linalg.lstsq(np.column_stack([np.ones(len(labels)), *columns]), labels)[0][1:]


def difference_trial(known: Known, random: Random, is_blind: bool = False) -> list[float]:
    """Two groups, a source that goes with both anger and the group, and the logarithm of likes.

    Returns, each for every emotion: whether the adjusted difference is covered; the same for each
    of the four coefficients; and the squared error of the difference with and without the scores.
    """
    corpus = posts(known, random)
    anger = corpus.gold[:, 0]
    leaning = anger + random.normal(size=TEXTS)
    source = np.searchsorted(np.quantile(leaning, np.cumsum(SOURCE_SHARES)[:-1]), leaning)
    groups = (random.random(TEXTS) < 0.2 + 0.15 * source + 0.1 * anger).astype(int)
    likes = np.log2(1 + np.floor(random.lognormal(2 + 0.5 * anger, 1.5)))
    corpus = blind_where(corpus, (source == 1) & is_blind, random)
    covariates = [categories(source), number(likes)]
    truth = least_squares(corpus.gold, groups, np.eye(4)[source, 1:], likes)
    regression = Regression(corpus.partition(groups), covariates)
    results = []
    for sample, (difference, *coefficients) in zip(draw(corpus, random), truth.T, strict=True):
        fit = adjusted(sample, regression)
        alone = adjusted(replace(sample, scores=np.zeros(TEXTS)), regression)
        tested, without = (share_differences(each.shares, SECOND, FIRST) for each in (fit, alone))
        errors = [(each.value[0] - difference) ** 2 for each in (tested, without)]
        results.append(
            [covers(tested, difference), *map(covers, fit.coefficients, coefficients), *errors]
        )
    return list(np.transpose(results))


def mix_trial(known: Known, random: Random) -> list[float]:
    """Anger falls 2 points a month in both sources for a year, while the angrier source takes over.

    Returns whether the plain slope is significantly positive, whether the adjusted one is
    significantly negative, and whether its interval covers.
    """
    months = np.sort(random.integers(12, size=TEXTS))
    source = (random.random(TEXTS) < 0.05 + 0.9 * months / 11).astype(int)
    is_angry = random.random(TEXTS) < 0.3 + 0.6 * source - 0.02 * months
    angry, calm = (
        random.choice(np.flatnonzero(known.gold[:, 0] == each), TEXTS) for each in (1, 0)
    )
    rows = np.where(is_angry, angry, calm)
    corpus = Known(known.gold[rows, :1], known.scores[rows, :1], np.arange(TEXTS))
    (sample,) = corpus.sampled([LABELS], random, months)
    partition = corpus.partition(months)
    plain = adjust_shares(estimate_shares(sample, partition), sample, None, partition)
    controlled = adjusted(sample, Regression(partition, [categories(source)])).shares
    before, after = (share_trend(each, np.arange(12.0)) for each in (plain, controlled))
    return [before.low[0] > 0, after.high[0] < 0, covers(after, -0.02)]


def annotators_trial(votes: np.ndarray, design: str, random: Random) -> list[float]:
    """No group or source differs, and two real annotators who do are assigned by `design`.

    Returns, each for every emotion, whether the adjusted difference and the source's coefficient cover 0.
    """
    groups = np.repeat([0, 1], TEXTS // 2)
    source = (random.random(TEXTS) < 0.3 + 0.4 * groups).astype(int)
    study = Study.of(votes[random.choice(len(votes), TEXTS)], groups)
    is_drawn, chances = study.drawn(LABELS, random)
    assigned_by = source if design == "by source" else groups
    gets = who_labels(
        "dealt" if design == "dealt" else "20% overlap", assigned_by, is_drawn, random
    )
    regression = Regression(Partition(groups, study.duplicates, None), [categories(source)])
    fits = [adjusted(sample, regression, own) for sample, own in study.labelled(gets, chances)]
    return [
        [covers(share_differences(fit.shares, SECOND, FIRST), 0) for fit in fits],
        [covers(fit.coefficients[0], 0) for fit in fits],
    ]


def weight_trial(
    known: Known, random: Random, tail: float, is_for_weight: bool = True, is_blind: bool = False
) -> list[float]:
    """Likes have a Pareto tail with this index, a third of the posts have none, and anger gets more.

    Returns, each for every emotion: whether the weighted share is covered, the interval's width, whether
    there is no share, and whether two random groups differ, plainly and adjusted for a random control.
    """
    corpus = posts(known, random)
    likes = np.floor(2 * random.pareto(tail, TEXTS) * (1 + corpus.gold[:, 0]))
    corpus = blind_where(corpus, (likes > np.quantile(likes, 0.9)) & is_blind, random)
    whole, halves = (
        Partition(groups, corpus.duplicates, corpus.authors, likes)
        for groups in (np.zeros(TEXTS, int), random.integers(2, size=TEXTS))
    )
    regression = Regression(halves, [categories(random.integers(3, size=TEXTS))])
    samples = draw(corpus, random, likes if is_for_weight else None)
    results = []
    for sample, truth in zip(samples, likes @ corpus.gold / likes.sum(), strict=True):
        # A sample that gives no share has no part in the coverage or the width.
        (low,), (high,) = with_finite_population_correction(
            estimate_shares(sample, whole), sample, whole
        ).interval()
        plain = adjust_shares(estimate_shares(sample, halves), sample, None, halves)
        p_values = [
            share_differences(each, SECOND, FIRST).p_value[0]
            for each in (plain, adjusted(sample, regression).shares)
        ]
        results.append(
            [
                np.nan if np.isnan(low) else low <= truth <= high,
                high - low,
                np.isnan(low),
                *np.less(p_values, SIGNIFICANCE_LEVEL),
            ]
        )
    return list(np.transpose(results))


def regression_rows(known: Known, votes: np.ndarray, count: int) -> Iterator[Row]:
    for is_blind in (False, True):
        name = f"Regression{', detector blind in one source' * is_blind}"
        difference, *coefficients, error, error_alone = rates(
            partial(difference_trial, known, is_blind=is_blind), count
        )
        yield at_least(f"{name}: least coverage of the adjusted difference", difference.min())
        yield at_least(f"{name}: least coverage of a coefficient", np.min(coefficients))
        gains = error_alone / error
        yield Row(
            f"{name}: worth", gains.mean(), 0.99 if is_blind else 1.3, str(gains.round(2)), True
        )
    rose, fell, covered = rates(partial(mix_trial, known), count)
    note = f"the plain trend rises in {rose:.1%}, the adjusted one falls in {fell:.1%}"
    yield at_least("A changing mix of sources: coverage of the adjusted trend", covered, note=note)
    for design in ("dealt", "by group", "by source"):
        covered = rates(partial(annotators_trial, votes, design), count)
        yield at_least(f"Regression, two annotators {design}: least coverage", covered.min())


def weight_rows(known: Known, count: int) -> Iterator[Row]:
    settings = {
        "tail 1": {"tail": 1},
        "tail 1, detector blind on the most liked": {"tail": 1, "is_blind": True},
        "tail 1, not drawn for the weight": {"tail": 1, "is_for_weight": False},
        "tail 2": {"tail": 2},
        "tail 2, not drawn for the weight": {"tail": 2, "is_for_weight": False},
    }
    for name, options in settings.items():
        covered, width, refused, *false = rates(partial(weight_trial, known, **options), count)
        note = f"anger's interval is {100 * width[0]:.1f} points wide; no share in {refused[0]:.1%}"
        yield at_least(f"Weighted, {name}: least coverage", covered.min(), note=note)
        yield at_most(f"Weighted, {name}: random groups differ", np.max(false))
