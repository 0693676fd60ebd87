"""Simulated studies with annotators who differ, authors, retweets and periods that vary.

Each trial draws, deals, estimates and tests with the product's own functions. The votes and the
dates are real where `make measuring` passes them in. Authors and retweets are always simulated.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from affectbench.annotation.statistics import (
    SamplingFrame,
    assign_at_random,
    draw_stratified_sample,
)
from affectbench.core.statistics import SIGNIFICANCE_LEVEL
from affectbench.measurement.statistics.adjusted_shares import AdjustedShares, adjust_shares
from affectbench.measurement.statistics.annotator_effects import Votes
from affectbench.measurement.statistics.differences import (
    HypothesisTests,
    omnibus_test,
    pairs_to_test,
    share_differences,
)
from affectbench.measurement.statistics.multiplicity import correct_p_values, significant_drifts
from affectbench.measurement.statistics.partition import Partition
from affectbench.measurement.statistics.shares import LabelledSample, estimate_shares
from affectbench.measurement.statistics.trends import share_trend

Random = np.random.Generator
FIRST, SECOND = np.array([0]), np.array([1])


@dataclass(frozen=True)
class Study:
    """A corpus, and what each annotator would say of each of its texts."""

    votes: np.ndarray
    """0 or 1, by text, annotator and emotion."""
    groups: np.ndarray
    duplicates: np.ndarray
    authors: np.ndarray | None = None
    scores: np.ndarray | None = None
    """By text and emotion."""

    @staticmethod
    def of(votes: np.ndarray, groups: np.ndarray) -> "Study":
        return Study(votes, groups, np.arange(len(groups)))

    def with_detector(self, random: Random, noise: float = 0.35) -> "Study":
        """Its scores follow the votes, and are equal for copies."""
        errors = random.normal(0, noise, self.votes.shape[::2])[self.duplicates]
        return replace(self, scores=self.votes.mean(axis=1) + errors)

    def drawn(
        self, size: int, random: Random, by_group: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Whether each text is drawn, and its chance."""
        count, none = len(self.groups), np.zeros(len(self.groups), bool)
        pool = SamplingFrame(
            np.ones(count, int), self.groups * by_group, np.zeros(count), none, none
        )
        rows, chances = draw_stratified_sample(pool, size, random.random(count))
        return np.isin(np.arange(count), rows), chances

    def labelled(
        self, gets: np.ndarray, chances: np.ndarray
    ) -> Iterator[tuple[LabelledSample, Votes]]:
        """For each emotion. `gets` says, by annotator and text, who labels what."""
        annotators, rows = np.nonzero(gets)
        voters = gets.sum(axis=0)
        for emotion in range(self.votes.shape[2]):
            values = self.votes[rows, annotators, emotion].astype(float)
            labels = np.bincount(rows, values, len(voters)) / np.where(voters, voters, np.nan)
            scores = np.zeros(len(labels)) if self.scores is None else self.scores[:, emotion]
            yield (
                LabelledSample(labels, chances, scores),
                Votes(rows, annotators, values, 1 / voters[rows]),
            )

    def measured(self, gets: np.ndarray, chances: np.ndarray) -> list[AdjustedShares]:
        partition = Partition(self.groups, self.duplicates, self.authors)
        return [
            adjust_shares(estimate_shares(sample, partition), sample, votes, partition)
            for sample, votes in self.labelled(gets, chances)
        ]

    def by_one_annotator(
        self, size: int, random: Random, by_group: bool = True
    ) -> list[AdjustedShares]:
        is_drawn, chances = self.drawn(size, random, by_group)
        return self.measured(is_drawn[None], chances)


def rates(trial: Callable[[Random], object], trials: int) -> np.ndarray:
    """The mean of each of a trial's results. NaN stands for no test, and is left out."""
    random = np.random.default_rng(0)
    found = np.array([trial(random) for _ in range(trials)], float)
    return np.nansum(found, axis=0) / np.maximum((~np.isnan(found)).sum(axis=0), 1)


def covers(tested: HypothesisTests, truth: float) -> float:
    return np.nan if np.isnan(tested.low[0]) else float(tested.low[0] <= truth <= tested.high[0])


def findings(breakdowns: list[list[AdjustedShares]], looks: int = 1) -> pl.DataFrame:
    """The significant tests of a run, with a list of each emotion's shares for each attribute."""
    tests = []
    for breakdown, emotions in enumerate(breakdowns):
        for emotion, each in enumerate(emotions):
            groups = np.flatnonzero(~np.isnan(each.estimates.share))
            pairs = share_differences(
                each, *pairs_to_test(groups, each.estimates.kish_sample_size, False)
            )
            for kind, tested in (("omnibus", omnibus_test(each, groups)), ("pair", pairs)):
                tests += [(breakdown, emotion, kind, p) for p in tested.p_value]
    table = pl.DataFrame(tests, ["breakdown", "emotion", "kind", "p_uncorrected"], orient="row")
    return correct_p_values(table.fill_nan(None).with_columns(within=None), looks)[0].filter(
        pl.col("p_value") < SIGNIFICANCE_LEVEL
    )


# Annotators.


def who_labels(design: str, groups: np.ndarray, is_drawn: np.ndarray, random: Random) -> np.ndarray:
    """By annotator and text. All but `dealt` give the first group to the first annotator."""
    gets, rows = np.zeros((3, len(groups)), bool), np.flatnonzero(is_drawn)
    if design == "dealt":
        gets[:2, rows] = assign_at_random(groups[rows], 2, 0.2, np.zeros(len(rows), bool), random)
        return gets
    gets[0], gets[1] = is_drawn & (groups == 0), is_drawn & (groups == 1)
    if design == "one against three":
        gets[[0, 2]] |= gets[1]
    elif design != "apart":
        shared = {"20% overlap": len(rows) // 5, "10 shared texts": 10}[design]
        gets[:2, random.choice(rows, shared, replace=False)] = True
    return gets


def annotators_trial(votes: np.ndarray, design: str, gap: float, random: Random) -> list[float]:
    """Two groups of 2,000 texts, and 600 labelled. With a gap, the first emotion's share differs by it.

    Returns whether a test is given; any finding; a finding on the first emotion; and for each
    emotion, whether the uncorrected test is significant, and whether the interval covers.
    """
    felt = votes[:, :2, 0].mean(axis=1)
    tilt = 1 + gap * (felt - felt.mean()) / felt.var()
    chances = [np.ones(len(felt)) / len(felt), tilt / tilt.sum()]
    rows = np.concatenate([random.choice(len(votes), 2000, p=each) for each in chances])
    study = Study.of(votes[rows], np.repeat([0, 1], 2000))
    is_drawn, drawn_chances = study.drawn(600, random)
    measured = study.measured(who_labels(design, study.groups, is_drawn, random), drawn_chances)
    tested = [share_differences(each, SECOND, FIRST) for each in measured]
    truth, found = (chances[1] - chances[0]) @ votes[:, :2].mean(axis=1), findings([measured])
    return [
        not tested[0].untested_because[0],
        len(found) > 0,
        0 in found["emotion"],
        *(each.p_value[0] < SIGNIFICANCE_LEVEL for each in tested),
        *map(covers, tested, truth),
    ]


def votes_trial(votes: np.ndarray, random: Random) -> list[float]:
    """Whether each share's interval covers the three annotators' mean rate, as 1 to 3 of them vote."""
    study = Study.of(votes[random.choice(len(votes), 4000)], np.zeros(4000, int))
    is_drawn, chances = study.drawn(400, random)
    gets = is_drawn & (random.random((3, 4000)).argsort(axis=0) < random.integers(1, 4, 4000))
    ends = np.array([each.estimates.interval() for each in study.measured(gets, chances)])[..., 0]
    truth = votes.mean(axis=(0, 1))
    return list((ends[:, 0] <= truth) & (truth <= ends[:, 1]))


# Authors and retweets.


def with_retweets(random: Random, count: int = 9000, authors: int = 450) -> tuple[Study, float]:
    """Authors of uneven activity and temper. A fifth of the texts copy another's, some many times.

    Also returns the share that such corpora have on average.
    """
    activity = random.lognormal(0, 0.8, authors)
    author = random.choice(authors, count, p=activity / activity.sum())
    angry = random.random(count) < random.beta(6, 14, authors)[author]
    copied, originals = np.arange(count), count * 4 // 5
    popularity = random.lognormal(0, 1.5, originals)
    copied[originals:] = random.choice(
        originals, count - originals, p=popularity / popularity.sum()
    )
    return Study(angry[copied, None, None], np.zeros(count, int), copied, author), 0.3


def retweets_trial(size: int, has_detector: bool, random: Random) -> list[float]:
    """Whether the interval covers, and its width."""
    study, truth = with_retweets(random)
    study = study.with_detector(random) if has_detector else study
    (low,), (high,) = study.by_one_annotator(size, random)[0].estimates.interval()
    return [low <= truth <= high, high - low]


def panel_trial(is_opposite: bool, gap: float, random: Random) -> list[float]:
    """Sixty authors of strong tempers write in both groups, and 1,200 texts are labelled.

    Returns whether the groups differ significantly, and whether the interval covers.
    """
    author, groups = np.tile(np.arange(60), 100), np.repeat([0, 1], 3000)
    temper = 0.05 + 0.8 * random.beta(0.5, 0.5, 60)[author]
    chance = np.where(groups == 1, (0.9 - temper if is_opposite else temper) + gap, temper)
    study = Study((random.random(6000) < chance)[:, None, None], groups, np.arange(6000), author)
    tested = share_differences(study.by_one_annotator(1200, random)[0], SECOND, FIRST)
    return [tested.p_value[0] < SIGNIFICANCE_LEVEL, covers(tested, gap)]


# Periods.


def trend_results(study: Study, size: int, slope: float, random: Random) -> list[float]:
    """Whether a test is given, whether it is significant, and whether the interval covers."""
    (measured,) = study.by_one_annotator(size, random)
    tested = share_trend(measured, np.arange(study.groups.max() + 1.0))
    assert tested
    return [
        not tested.untested_because[0],
        tested.p_value[0] < SIGNIFICANCE_LEVEL,
        covers(tested, slope),
    ]


def shuffled_months_trial(
    labels: np.ndarray, months: np.ndarray, size: int, random: Random
) -> list[float]:
    """Each month keeps its texts, and gets a random place in time."""
    groups = random.permutation(months.max() + 1)[months]
    return trend_results(Study.of(labels[:, None, None], groups), size, 0, random)


def series(shares: np.ndarray, texts: np.ndarray, random: Random) -> Study:
    groups = np.repeat(np.arange(len(shares)), texts)
    return Study.of((random.random(len(groups)) < shares[groups])[:, None, None], groups)


def stationary_series(length: int, correlation: float, random: Random) -> np.ndarray:
    """A first-order autoregressive series with a standard deviation of 1."""
    values = [random.normal()]
    for shock in random.normal(0, (1 - correlation**2) ** 0.5, length - 1):
        values.append(correlation * values[-1] + shock)
    return np.array(values)


def autocorrelated_trial(
    texts: np.ndarray, size: int, correlation: float, deviation: float, slope: float, random: Random
) -> list[float]:
    """A share around 40% that wanders as a stationary series, around a line with this slope."""
    wandering = stationary_series(len(texts), correlation, random)
    line = 0.4 + slope * (np.arange(len(texts)) - len(texts) / 2)
    return trend_results(series(line + deviation * wandering, texts, random), size, slope, random)


def many_periods_trial(shares: np.ndarray, texts: np.ndarray, size: int, random: Random) -> bool:
    """Whether the omnibus test is significant."""
    (measured,) = series(shares, texts, random).by_one_annotator(size, random)
    return omnibus_test(measured, np.arange(len(shares))).p_value[0] < SIGNIFICANCE_LEVEL


# Many tests.


def attributes_trial(votes: np.ndarray, random: Random) -> bool:
    """Whether a run with ten random attributes of two to five groups has any finding."""
    study = Study.of(votes[random.choice(len(votes), 2000), :1], np.zeros(2000, int))
    is_drawn, chances = study.drawn(400, random)
    splits = (replace(study, groups=random.integers(2 + n % 4, size=2000)) for n in range(10))
    return len(findings([each.measured(is_drawn[None], chances) for each in splits])) > 0


def top_ups_trial(votes: np.ndarray, random: Random) -> bool:
    """Whether two random groups differ at any of ten looks, each after 100 more labels."""
    study = Study.of(votes[random.choice(len(votes), 4000), :1, :1], random.integers(2, size=4000))
    place = random.permutation(4000)
    return any(
        len(findings([study.measured(place[None] < 100 * look, np.full(4000, look / 40))], look))
        for look in range(1, 11)
    )


def weekly_drifts(votes: np.ndarray, jump: float, random: Random) -> Iterator[bool]:
    """For each week after the first of a year, whether a run announces a drift.

    A week has 200 texts and 100 labels. As in `measure`, it is compared with the week before, and
    with all earlier texts. With a jump, that part of the last week's other texts turn angry.
    """
    weeks = np.repeat(np.arange(52), 200)
    said = votes[random.choice(len(votes), len(weeks)), :1].copy()
    said[(weeks == 51) & (random.random(len(weeks)) < jump), :, 0] = 1
    is_drawn, chances = Study.of(said, weeks).drawn(5200, random)
    by_week = Study.of(said, weeks).measured(is_drawn[None], chances)
    p_values = np.array(
        [share_differences(each, np.arange(1, 52), np.arange(51)).p_value for each in by_week]
    )
    # Each run's labels get two groups of their own, the old and the new, so that one estimate does all runs.
    copy, rows = np.nonzero((weeks <= np.arange(1, 52)[:, None]) & is_drawn)
    split = Study.of(said[rows], 2 * copy + (weeks[rows] == copy + 1))
    by_age = split.measured(np.ones((1, len(rows)), bool), chances[rows])
    of_all = np.array(
        [
            share_differences(each, np.arange(1, 102, 2), np.arange(0, 102, 2)).p_value
            for each in by_age
        ]
    )
    for run, own in enumerate(np.vstack([p_values, of_all]).T):
        yield bool(significant_drifts(own, run).any())
