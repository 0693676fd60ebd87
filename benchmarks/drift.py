"""`make drift`: how often the drift check alerts falsely, and how often it catches a real rise.

Daily batches are drawn from real texts that the detector has not been trained on. They have what
real ones have: authors who differ in how angry they are, some of them prolific, days on which one
author floods the batch or one text goes viral, and a share that wavers from day to day.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from measuring import detected, embedded_corpus
from scipy.special import expit

from affectbench.core.labels import PRESENT
from affectbench.monitoring.batches import MAX_SAMPLE_TEXTS
from affectbench.monitoring.comparison import BatchSummary, compare_batches, summarise_features
from affectbench.monitoring.features import Feature, text_features
from affectbench.monitoring.statistics import EARLIER_BATCHES, Comparison
from harness import Row, corpus, print_table

SETTINGS = (
    ("brighter-ptbr", "ready"),
    ("brighter-ptbr", "blend"),
    ("brighter-eng", "blend"),
    ("goemotions-ekman", "tfidf"),
)
STREAMS = ((500, True, 0.01), (500, False, 0.01), (5000, False, 0.01), (5000, False, 0.03))
"""Texts a weekday, whether the corpus has a group column, and the share's daily standard deviation."""
ANGER = Feature("score", "anger")
USUAL_SHARE, RAISED_SHARE, YEARS, DAYS = 0.1, 0.3, 20, 365
AUTHORS, BURST_RATE = 5000, 1 / 30
OFFSETS = np.linspace(-6, 3, 200)
"""Log odds that are added to every author's, to give a day its share."""


@dataclass(frozen=True)
class Pool:
    """Real texts: the value of each feature, and whether each text is angry."""

    values: dict[Feature, np.ndarray]
    is_angry: np.ndarray


class Stream:
    """A corpus that grows by a batch a day, and is checked as `measure` checks it."""

    def __init__(self, pool: Pool, size: int, knows_authors: bool, swing: float, seed: int) -> None:
        self.pool, self.size, self.knows_authors, self.swing = pool, size, knows_authors, swing
        self.random = np.random.default_rng(seed)
        activity = 1 / np.arange(20, AUTHORS + 20)  # Zipf's law
        self.activity = activity / activity.sum()
        self.tempers = self.random.normal(0, 1, AUTHORS)  # in log odds
        self.shares = expit(OFFSETS[:, None] + self.tempers) @ self.activity
        self.history: list[BatchSummary] = []

    def _batch(self, share: float, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a day's rows of the pool without the copies, which count once, and their authors."""
        random = self.random
        authors = random.choice(AUTHORS, size, p=self.activity)
        if random.random() < BURST_RATE:
            authors[: size // 10] = random.integers(AUTHORS)
        offset = np.interp(share, self.shares, OFFSETS)
        is_angry = random.random(size) < expit(offset + self.tempers[authors])
        angry, other = np.flatnonzero(self.pool.is_angry), np.flatnonzero(~self.pool.is_angry)
        rows = np.where(is_angry, random.choice(angry, size), random.choice(other, size))
        copies = 0.4 if random.random() < BURST_RATE else 0.06
        kept = np.flatnonzero(random.random(size) >= copies)[:MAX_SAMPLE_TEXTS]
        return rows[kept], authors[kept]

    def check(self, share: float, size: int) -> tuple[BatchSummary, dict[Feature, Comparison]]:
        rows, authors = self._batch(share, size)
        values = {feature: column[rows] for feature, column in self.pool.values.items()}
        new = summarise_features(values, authors if self.knows_authors else np.arange(len(rows)))
        tests = compare_batches(new, self.history[-EARLIER_BATCHES:])
        return BatchSummary(
            new, {feature: test.direction for feature, test in tests.items()}
        ), tests

    def ordinary_day(self) -> bool:
        """Add a batch in which nothing has changed, and return whether it raises an alert."""
        is_weekend = len(self.history) % 7 >= 5
        share = self.random.normal(USUAL_SHARE, self.swing)
        batch, tests = self.check(share, self.size // 2 if is_weekend else self.size)
        self.history.append(batch)
        return any(test.is_new for test in tests.values())

    def would_catch_a_rise(self) -> bool:
        """Return whether a batch with the raised share would raise an alert about anger."""
        test = self.check(RAISED_SHARE, self.size)[1][ANGER]
        return test.is_new and test.direction > 0


def real_pool(name: str, reference: str, split: str) -> Pool:
    data = embedded_corpus(name) if reference != "tfidf" else corpus(name)
    splits = data.items["split"].to_numpy()
    rows = np.flatnonzero(splits == split)
    scores = detected(reference, data, np.flatnonzero(splits == "train"), rows).scores
    values = {
        Feature("score", each): column
        for each, column in zip(data.task.emotions, scores.T, strict=True)
    }
    values |= text_features(data.items["text"][rows], data.task.language)
    return Pool(values, data.gold[rows, data.task.emotions.index("anger")] == PRESENT)


def drift_rows(name: str, pool: Pool, years: int = YEARS) -> Iterator[Row]:
    for size, knows_authors, swing in STREAMS:
        false_alerts, caught, caught_on_day_two = [], [], []
        for year in range(years):
            stream = Stream(pool, size, knows_authors, swing, year)
            alerts = 0
            for day in range(DAYS):
                alerts += stream.ordinary_day()
                if day == 0:
                    caught_on_day_two += [stream.would_catch_a_rise() for _ in range(10)]
                elif day % 7 == 0:
                    caught.append(stream.would_catch_a_rise())
            false_alerts.append(alerts)
        setting = f"{name}, {size} a day, authors {'known' if knows_authors else 'unknown'}"
        setting += f", swing {swing:.0%}"
        spread = f"{np.mean(np.array(false_alerts) <= 1):.0%} of {years} years have at most 1"
        yield Row(f"{setting}: false alerts a year", np.mean(false_alerts), 1, spread, True, True)
        early = f"{np.mean(caught_on_day_two):.0%} with one earlier batch"
        yield Row(f"{setting}: rises caught, %", 100 * np.mean(caught), 90, early, True)


def main(split: str = "test") -> int:
    """Use the split `dev` to try out changes to the test, and `test` only for the final figures."""
    return print_table(
        row
        for name, reference in SETTINGS
        for row in drift_rows(f"{name}, {reference}", real_pool(name, reference, split))
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
