"""`make measuring ARGS=events`: changes at an event, with real texts, scores and numbers of posts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from affectbench.core.statistics import SIGNIFICANCE_LEVEL
from affectbench.measurement.statistics.trends import event_effects
from harness import Row
from share_trials import Known
from study_settings import at_least, at_most
from study_trials import Random, Study, covers, rates, stationary_series

LABELS = 400
MIN_PERIODS_ON_A_SIDE = 7


def texts_with_shares(known: Known, shares: np.ndarray, texts: np.ndarray, random: Random) -> Study:
    """Fill each period with real texts, drawn so that the first emotion has about this share.

    A tenth of the texts copy another of their period, and authors keep to one side of the emotion.
    """
    periods = np.repeat(np.arange(len(texts)), texts)
    is_present = random.random(len(periods)) < shares[periods]
    with_it, without = (np.flatnonzero(known.gold[:, 0] == label) for label in (1, 0))
    rows = np.where(is_present, *(random.choice(each, len(periods)) for each in (with_it, without)))
    originals = np.arange(len(periods))
    copies = np.flatnonzero(random.random(len(periods)) < 0.1)
    first_of_period = (np.cumsum(texts) - texts)[periods[copies]]
    originals[copies] = first_of_period + random.integers(texts[periods[copies]] // 10 + 1)
    originals[np.unique(originals[copies])] = np.unique(originals[copies])
    rows = rows[originals]
    is_loyal = random.random(len(rows)) < 0.5
    sides = np.where(is_loyal, known.gold[rows, 0], random.integers(2, size=len(rows)))
    authors = 2 * random.integers(200, size=len(rows)) + sides.astype(int)
    return Study(known.gold[rows, None, :1], periods, originals, authors, known.scores[rows, :1])


def event_trial(
    known: Known,
    texts: np.ndarray,
    random: Random,
    level: float = 0,
    slope: float = 0,
    deviation: float = 0,
    is_blind_after: bool = False,
    labels: int = LABELS,
) -> list[float]:
    """Whether the changes in level and slope are significant, and whether each interval covers.

    The event falls on a random day. The share follows a slight trend, around which it wanders by
    `deviation` with an autocorrelation of 0.6.
    """
    times = np.arange(len(texts), dtype=float)
    event = random.uniform(MIN_PERIODS_ON_A_SIDE, len(times) - MIN_PERIODS_ON_A_SIDE)
    since = times + 0.5 - event
    line = 0.3 + 0.1 * since / len(times) + (since > 0) * (level + slope * since)
    shares = line + deviation * stationary_series(len(times), 0.6, random)
    study = texts_with_shares(known, shares, texts, random)
    if is_blind_after:  # From the event on, its scores are shuffled and too high.
        is_after = since[study.groups] > 0
        study.scores[is_after] = random.permutation(study.scores[is_after]) + study.scores.std()
    (measured,) = study.by_one_annotator(labels, random)
    (effect,) = event_effects(measured, times, np.array([event]))
    p_values = np.array([each.p_value[0] for each in effect])
    found = np.where(np.isnan(p_values), np.nan, p_values < SIGNIFICANCE_LEVEL)
    return [*found, covers(effect.level, level), covers(effect.slope, slope)]


def event_rows(known: Known, months: np.ndarray, count: int) -> Iterator[Row]:
    """`months` has the month of each post of a real corpus."""
    by_month = np.bincount(months)
    by_week = np.repeat(by_month // 4 + 1, 4)
    settings = {
        "by month": (by_month, {}),
        "by week": (by_week, {}),
        "by month, detector blind after it": (by_month, {"is_blind_after": True}),
        "by month, wandering 5 points": (by_month, {"deviation": 0.05}),
        "by month, wandering 5 points, all labels": (
            by_month,
            {"deviation": 0.05, "labels": len(months)},
        ),
    }
    for name, (texts, options) in settings.items():
        trial = partial(event_trial, known, texts, **options)
        placebo = rates(trial, count)
        yield at_most(f"Event {name}: a placebo date is significant", placebo[:2].max())
        real = rates(partial(trial, level=0.25, slope=-0.2 / len(texts)), count)
        note = f"a jump of 25 points is found in {real[0]:.1%}"
        yield at_least(f"Event {name}: least coverage", real[2:].min(), note=note)
