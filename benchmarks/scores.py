"""Intervals, tests and groups."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from affectbench.benchmarking.statistics import intervals
from affectbench.benchmarking.statistics.differences import paired_differences
from affectbench.benchmarking.statistics.outcomes import Outcomes
from affectbench.benchmarking.statistics.resampling import RESAMPLES, resample
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from harness import Row, comment_pairs, corpus, loaded, timed


def statistics() -> Iterator[Row]:
    """Four detectors: with the three baselines, no leaderboard has fewer. Ours gives every metric
    and the permutation tests too, while the loop gives only the intervals of macro-F1."""
    tweets = corpus("stock-tweets-paper")
    texts, gold, emotions = tweets.items["text"].to_list(), tweets.gold, tweets.task.emotions
    scores, groups = (
        loaded("lexicon", tweets.task).detect(texts).scores,
        near_duplicate_groups(texts),
    )
    labels = [scores > threshold for threshold in (-1, 0, 0.4, 0.55)]

    def ours() -> list[tuple[float, float]]:
        found = resample([Outcomes(emotions, gold, said) for said in labels], groups)
        for each in found:
            intervals.by_emotion(each)
        own = [e for each in found for e in intervals.overall(each, emotions)]
        gaps = [gap for a, b in combinations(found, 2) for gap in paired_differences(a, b)]
        return [(e.low, e.high) for e in [*own, *gaps] if e.metric == "macro_f1"]

    def theirs() -> list[np.ndarray]:
        members = [np.flatnonzero(groups == leader) for leader in np.unique(groups)]
        draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
        rows = [np.concatenate([members[group] for group in draw]) for draw in draws]
        f1 = [
            np.array(
                [
                    precision_recall_fscore_support(gold[r], said[r], zero_division=0)[2].mean()
                    for r in rows
                ]
            )
            for said in labels
        ]
        gaps = (a - b for a, b in combinations(f1, 2))
        return [np.percentile(values, [2.5, 97.5]) for values in [*f1, *gaps]]

    (found, seconds), (expected, their_seconds) = timed(ours), timed(theirs)
    gap = np.abs(np.subtract(found, expected)).max()
    yield Row(
        "Intervals and paired tests, against a scikit-learn loop",
        their_seconds / seconds,
        200,
        f"interval ends within {gap:.4f}",
        gap < 0.01,  # Ours allow for an unseen group, and so are a little wider.
    )


def grouping() -> Iterator[Row]:
    seconds, found = [], []
    for count in (100_000, 1_000_000):
        texts = comment_pairs(count * 9 // 10)["text"]
        texts = texts.append("RT @someone: " + texts[: count // 10])
        groups, taken = timed(lambda: near_duplicate_groups(texts))  # noqa: B023 - called at once
        seconds.append(taken)
        found.append(np.mean(groups[: count // 10] == groups[-count // 10 :]))
    yield Row(
        "Time to group a million texts, against 100,000",
        seconds[1] / seconds[0],
        13,
        f"{min(found):.1%} of retweets found; {seconds[1]:.0f} s",
        min(found) > 0.999,
        at_most=True,
    )
