"""The settings in which `make measuring ARGS=studies` runs the trials of `study_trials`, and their targets."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

import study_trials as trials
from affectbench.workspace.settings import Settings
from harness import Row, corpus
from study_trials import rates

EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
ANNOTATORS = ("annotator2", "annotator3", "annotator1")
"""Those who differ most come first: they find anger in 24% and 47% of the same texts."""
MAX_FALSE_POSITIVES, MIN_COVERED = 7, 93


def real_inputs() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """BRIGHTER's Portuguese votes, and the month of each post of `covid-pol` with whether it is negative."""
    ratings = pl.read_parquet(Settings().corpus_dir / "brighter/ptbr-votes.parquet").sort("id")
    votes = np.stack(
        [ratings.filter(annotator=a).select(EMOTIONS).to_numpy() > 0 for a in ANNOTATORS], axis=1
    )
    posts = pl.DataFrame(list(map(json.loads, corpus("covid-pol").items["attributes"])))
    months = posts["post_date"].str.slice(0, 7).rank("dense").to_numpy().astype(int) - 1
    return votes, months, (posts["sentiment"] == "negative").fill_null(False).to_numpy()


def at_most(work: str, rate: float, target: float = MAX_FALSE_POSITIVES, note: str = "") -> Row:
    return Row(f"{work}, %", 100 * rate, target, note, True, at_most=True)


def at_least(work: str, rate: float, target: float = MIN_COVERED, note: str = "") -> Row:
    return Row(f"{work}, %", 100 * rate, target, note, True)


def annotator_rows(votes: np.ndarray, count: int) -> Iterator[Row]:
    emotions = votes.shape[2]
    apart = rates(partial(trials.annotators_trial, votes, "apart", 0), count)
    yield at_most("One annotator for each group: a test is given", apart[0], 0)
    for design in ("dealt", "20% overlap", "10 shared texts", "one against three"):
        for gap in (0, 0.2) if design in ("dealt", "20% overlap") else (0,):
            tested, any_found, first_found, *rest = rates(
                partial(trials.annotators_trial, votes, design, gap), count
            )
            name, given = f"Annotators, {design}, gap {gap:.0%}", f"a test in {tested:.0%}"
            if gap:
                yield at_least(
                    f"{name}: found", first_found, 80, f"corrected for {emotions} emotions"
                )
            else:
                yield at_most(f"{name}: any false finding", any_found, note=given)
                yield at_most(f"{name}: worst emotion, uncorrected", max(rest[:emotions]))
            yield at_least(f"{name}: least coverage", min(rest[emotions:]))
    yield at_least(
        "One to three votes a text: least coverage",
        rates(partial(trials.votes_trial, votes), count).min(),
    )


def author_rows(count: int) -> Iterator[Row]:
    for size, has_detector in ((400, False), (900, True), (2000, True)):
        covered, width = rates(partial(trials.retweets_trial, size, has_detector), count)
        name = f"450 authors, 20% retweets, {size} labels{', a detector' * has_detector}"
        yield at_least(f"{name}: coverage", covered)
        if size == 400:
            yield at_most(f"{name}: the interval's width", width, 13)
    for is_opposite, gap in ((True, 0), (False, 0), (False, 0.1)):
        found, covered = rates(partial(trials.panel_trial, is_opposite, gap), count)
        name = (
            f"{'Opposite' if is_opposite else 'Consistent'} authors in both groups, gap {gap:.0%}"
        )
        yield at_least(f"{name}: found", found, 70) if gap else at_most(f"{name}: false", found)
        yield at_least(f"{name}: coverage", covered)


def period_rows(months: np.ndarray, labels: np.ndarray, count: int) -> Iterator[Row]:
    texts = np.bincount(months)
    for size in (400, 1000, len(months)):
        tested, found, _ = rates(partial(trials.shuffled_months_trial, labels, months, size), count)
        yield at_most(
            f"Shuffled months, {size} labels: false trends", found, note=f"a test in {tested:.0%}"
        )
        for deviation in (0.04, 0.1):
            found = rates(
                partial(trials.autocorrelated_trial, texts, size, 0.6, deviation, 0), count
            )[1]
            yield at_most(
                f"Autocorrelation 0.6, deviation {deviation:.0%}, {size} labels: false trends",
                found,
            )
    for periods in (6, 12):
        found = rates(
            partial(trials.autocorrelated_trial, np.full(periods, 300), 1200, 0.6, 0.1, 0), count
        )[1]
        yield at_most(f"Autocorrelation 0.6, deviation 10%, {periods} periods: false trends", found)
    _, found, covered = rates(
        partial(trials.autocorrelated_trial, texts, 1000, 0.6, 0.04, 0.01), count
    )
    yield at_least(
        "A trend of 1 point a month, 1000 labels: coverage", covered, note=f"found in {found:.0%}"
    )
    for share in (0.02, 0.3):
        found = rates(
            partial(trials.many_periods_trial, np.full(len(texts), share), texts, 400), count
        )
        yield at_most(f"{len(texts)} months at {share:.0%}, 400 labels: any differ", float(found))
    hump = 0.72 - 0.67 * np.abs(np.linspace(-1, 1, len(texts)))
    found = rates(partial(trials.many_periods_trial, hump, texts, 400), count)
    yield at_least("From 5% to 72% and back, 400 labels: any differ", float(found), 80)


def repetition_rows(votes: np.ndarray, count: int) -> Iterator[Row]:
    yield at_most(
        "Ten attributes: any false finding",
        float(rates(partial(trials.attributes_trial, votes), count)),
    )
    yield at_most(
        "A look after each of ten top-ups: any false finding",
        float(rates(partial(trials.top_ups_trial, votes), count)),
    )
    yield at_most(
        "A flat weekly series: years with an event",
        float(rates(lambda random: any(trials.weekly_drifts(votes, 0, random)), count)),
        10,
    )
    found = rates(
        lambda random: list(trials.weekly_drifts(votes, 0.5, random))[-1], max(count // 5, 1)
    )
    yield at_least("Half of a week's other texts turn angry: an event", float(found), 80)


def study_rows(
    votes: np.ndarray, months: np.ndarray, labels: np.ndarray, count: int
) -> Iterator[Row]:
    yield from annotator_rows(votes, count)
    yield from author_rows(count)
    yield from period_rows(months, labels, count)
    yield from repetition_rows(votes, count)
