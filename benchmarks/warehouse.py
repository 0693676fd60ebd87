"""Statistics and storage."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from affectbench.core.bootstrap import RESAMPLES, Outcomes, resample
from affectbench.core.statistics import intervals, paired_differences
from affectbench.db import tables
from affectbench.db.connection import query, transaction
from affectbench.db.predictions import copy_predictions, prediction_rows
from harness import Row, corpus, loaded, timed


def statistics() -> Iterator[Row]:
    """Four detectors: with the three baselines, no leaderboard has fewer."""
    tweets = corpus("stock-tweets-paper")
    gold, scores = (
        tweets.gold,
        loaded("lexicon", tweets.task).detect(tweets.items["text"].to_list()).scores,
    )
    labels = [scores > threshold for threshold in (-1, 0, 0.4, 0.55)]

    def ours() -> list[tuple[float, float]]:
        found = resample([Outcomes(tweets.task.emotions, gold, said) for said in labels])
        each = [
            (i.low, i.high) for r in found for i in intervals(r, False) if i.metric == "macro_f1"
        ]
        return each + [
            (d.low, d.high)
            for a, b in combinations(found, 2)
            for d in paired_differences(a, b, False)[:1]
        ]

    def theirs() -> list[np.ndarray]:
        draws = np.random.default_rng(0).integers(len(gold), size=(RESAMPLES, len(gold)))
        f1 = [
            np.array(
                [
                    precision_recall_fscore_support(gold[d], said[d], zero_division=0)[2].mean()
                    for d in draws
                ]
            )
            for said in labels
        ]
        return [
            np.percentile(values, [2.5, 97.5])
            for values in [*f1, *(a - b for a, b in combinations(f1, 2))]
        ]

    (found, seconds), (expected, their_seconds) = timed(ours), timed(theirs)
    gap = np.abs(np.subtract(found, expected)).max()
    yield Row(
        "Intervals and paired tests, against a scikit-learn loop",
        their_seconds / seconds,
        200,
        f"interval ends within {gap:.4f}",
        gap < 0.003,
    )


def storing() -> Iterator[Row]:
    comments = corpus("goemotions-ekman")
    found = loaded("lexicon", comments.task).detect(comments.items["text"].to_list())
    ids = list(range(len(found.scores)))

    def ours() -> None:
        with transaction() as connection:
            copy_predictions(connection, prediction_rows(-1, ids, found))

    def theirs() -> None:
        common = {"detector_id": -2, "occurrence": 0, "status": "ok"}
        each = zip(
            ids,
            found.scores.astype(np.float32).tolist(),
            found.predicted.tolist(),
            found.evidence,
            strict=True,
        )
        rows = [
            common | {"text_id": i, "scores": s, "predicted": p, "evidence": e}
            for i, s, p, e in each
        ]
        with transaction() as connection:
            connection.execute(tables.predictions.insert(), rows)

    query("SELECT 1")
    (_, seconds), (_, their_seconds) = timed(ours), timed(theirs)
    stored = "SELECT text_id, scores, predicted, coalesce(evidence, '{}') FROM store.predictions WHERE detector_id = :id ORDER BY 1"
    same = query(stored, id=-1) == query(stored, id=-2)
    query("DELETE FROM store.predictions WHERE detector_id < 0")
    yield Row(
        "Storing predictions, against executemany",
        their_seconds / seconds,
        5,
        f"{len(ids):,} equal rows",
        same,
    )
