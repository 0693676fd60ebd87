"""The speed of intervals, of paired tests, and of grouping near-duplicates."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from affectbench.benchmarking.statistics import intervals
from affectbench.benchmarking.statistics.differences import paired_differences
from affectbench.benchmarking.statistics.outcomes import Outcomes
from affectbench.benchmarking.statistics.resampling import RESAMPLES, resample
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from harness import Row, comment_pairs, corpus, load_detector, timed


def statistics() -> Iterator[Row]:
    """Time the statistics of a leaderboard against a bootstrap loop over scikit-learn.

    There are four detectors, since with the three baselines no leaderboard has fewer. Our side
    gives every metric and the permutation tests, and the loop only the intervals of macro-F1.
    """
    tweets = corpus("stock-tweets-paper")
    texts = tweets.items["text"].to_list()
    gold = tweets.gold
    emotions = tweets.task.emotions
    scores = load_detector("lexicon", tweets.task).detect(texts).scores
    groups = near_duplicate_groups(texts)
    predictions = [scores > threshold for threshold in (-1, 0, 0.4, 0.55)]

    def ours() -> list[tuple[Any, Any]]:
        outcomes = [Outcomes(emotions, gold, predicted) for predicted in predictions]
        detectors = resample(outcomes, groups)
        figures = []
        for resamples in detectors:
            intervals.by_emotion(resamples)
            figures += intervals.overall(resamples, emotions)
        for a, b in combinations(detectors, 2):
            figures += paired_differences(a, b)
        return [(figure.low, figure.high) for figure in figures if figure.metric == "macro_f1"]

    def macro_f1(predicted: np.ndarray, rows: np.ndarray) -> float:
        _, _, f1, _ = precision_recall_fscore_support(gold[rows], predicted[rows], zero_division=0)
        return float(np.mean(f1))

    def theirs() -> list[np.ndarray]:
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
        samples = [np.concatenate([members[group] for group in draw]) for draw in draws]
        f1 = [
            np.array([macro_f1(predicted, rows) for rows in samples]) for predicted in predictions
        ]
        differences = [a - b for a, b in combinations(f1, 2)]
        return [np.percentile(values, [2.5, 97.5]) for values in f1 + differences]

    our_ends, seconds = timed(ours)
    their_ends, their_seconds = timed(theirs)
    largest_gap = np.abs(np.subtract(our_ends, their_ends)).max()
    yield Row(
        "Intervals and paired tests, against a scikit-learn loop",
        their_seconds / seconds,
        200,
        f"interval ends within {largest_gap:.4f}",
        largest_gap < 0.01,  # Ours allow for an unseen group, and so are a little wider.
    )


def grouping() -> Iterator[Row]:
    """Check that the time to find near-duplicates grows about linearly with the number of texts."""
    seconds = []
    recalls = []
    for count in (100_000, 1_000_000):
        # The last tenth of the texts are retweets of the first tenth.
        retweets = count // 10
        texts = comment_pairs(count - retweets)["text"]
        texts = texts.append("RT @someone: " + texts[:retweets])
        groups, elapsed = timed(partial(near_duplicate_groups, texts))
        seconds.append(elapsed)
        recalls.append(np.mean(groups[:retweets] == groups[-retweets:]))
    yield Row(
        "Time to group a million texts, against 100,000",
        seconds[1] / seconds[0],
        13,
        f"{min(recalls):.1%} of retweets found; {seconds[1]:.0f} s",
        min(recalls) > 0.999,
        at_most=True,
    )
