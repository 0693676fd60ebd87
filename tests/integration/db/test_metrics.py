"""The stored scores against scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from affectbench.benchmarking import leaderboards
from affectbench.benchmarking.statistics.metrics import OVERALL
from affectbench.core.detections import Detections
from affectbench.corpora.queries import versions
from affectbench.corpora.storing import store_corpus
from affectbench.detection.queries import detectors, evaluations, predictions
from helpers import leaderboard, made_up_corpus, rows, unique, value


def stored(gold, single_label=False):
    version = store_corpus(made_up_corpus(gold, single_label), None)
    versions.make_current(version)
    return version


def publish(version, name, detections, emotions=None):
    spec = {"kind": "made-up", "emotions": emotions or version.emotions, "salt": unique()}
    detector_id, _ = detectors.register_detector(spec)
    evaluation = evaluations.find_or_create_evaluation(
        version.id, name, detector_id, version.selection(), evaluations.Declarations(), None
    )
    items = rows(
        "SELECT text_id FROM store.items WHERE version_id = :v ORDER BY position", v=version.id
    )
    predictions.store_batch(evaluation, [item.text_id for item in items], detections, 1, None)
    leaderboards.publish(version, [evaluation.id])


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 4), st.sampled_from([0, 0.3]))
def test_multi_label_metrics_equal_scikit_learns(seed, count, width, masked):
    random = np.random.default_rng(seed)
    gold = (random.random((count, width)) < random.random(width)).astype(int)
    gold[1:][random.random((count - 1, width)) < masked] = -1
    predicted = random.random(gold.shape) < random.random(width)
    version = stored(gold)
    # The detector orders its emotions the other way round.
    flipped = predicted[:, ::-1]
    publish(version, "d", Detections(flipped, flipped), version.emotions[::-1])

    each = []
    for row in rows(
        "SELECT * FROM emotion_metrics WHERE corpus = :c ORDER BY emotion", c=version.corpus
    ):
        known = gold[:, len(each)] != -1
        truth, said = gold[known, len(each)], predicted[known, len(each)].astype(int)
        cells = metrics.confusion_matrix(truth, said, labels=[0, 1]).ravel().tolist()
        assert [row.tn, row.fp, row.fn, row.tp] == cells
        expected = metrics.precision_recall_fscore_support(
            truth, said, average="binary", zero_division=0
        )
        expected = expected[:3] if truth.any() else (None, None, None)
        assert (row.precision, row.recall, row.f1) == pytest.approx(expected)
        recount = (
            "SELECT count(*) FROM outcomes WHERE corpus = :c AND emotion = :e AND outcome = 'fp'"
        )
        assert value(recount, c=version.corpus, e=row.emotion) == row.fp
        assert row.accuracy == pytest.approx(metrics.accuracy_score(truth, said))
        each.append((row.f1 or 0, row.accuracy, truth.sum()))
    assert len(each) == width
    f1, accuracy, support = np.array(each).T
    entry, known = leaderboard(version.corpus)["d"], gold != -1
    assert (entry.n, entry.accuracy) == (known.any(axis=1).sum(), pytest.approx(accuracy.mean()))
    assert entry.emotions_without_positives == np.array(version.emotions)[support == 0].tolist()
    if not support.any():
        assert (entry.macro_f1, entry.micro_f1, entry.rank) == (None, None, None)
        return
    assert entry.macro_f1 == pytest.approx(f1[support > 0].mean())
    assert entry.micro_f1 == pytest.approx(
        metrics.f1_score(gold[known], predicted[known], zero_division=0)
    )
    assert entry.weighted_f1 == pytest.approx((f1 * support).sum() / max(support.sum(), 1))


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_single_label_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth, given_scores = random.integers(3, size=30), random.random((30, 3))
    readable = random.random(30) < 0.8
    said = np.where(readable, given_scores.argmax(axis=1), 3)
    status = np.where(readable, "ok", "unreadable").tolist()
    version = stored(np.eye(3)[truth], single_label=True)
    publish(version, "d", Detections(given_scores, np.eye(4, 3, dtype=bool)[said], status))

    entry = leaderboard(version.corpus)["d"]
    assert (entry.n, entry.coverage) == (30, pytest.approx(readable.mean()))
    assert entry.accuracy == pytest.approx(metrics.accuracy_score(truth, said))
    for average in ("macro", "micro", "weighted"):
        expected = metrics.f1_score(truth, said, labels=[0, 1, 2], average=average, zero_division=0)
        assert getattr(entry, f"{average}_f1") == pytest.approx(expected)
    matrix = np.zeros((4, 4))
    for cell in rows("SELECT * FROM confusion_matrices WHERE corpus = :c", c=version.corpus):
        matrix[int(cell.gold[1]), int((cell.predicted or "e3")[1])] = cell.texts
    assert (matrix == metrics.confusion_matrix(truth, said, labels=range(4))).all()


def test_a_detector_with_fewer_emotions_is_compared_but_not_ranked():
    random = np.random.default_rng(0)
    gold = random.random((200, 3)) < 0.4
    noisy = gold ^ (random.random(gold.shape) < [0, 0.1, 0.1])
    nearly = noisy.copy()
    nearly[0] = ~gold[0]
    version = stored(gold)
    publish(version, "narrow", Detections(gold[:, :1], gold[:, :1]), ["e0"])
    for name, said in {"best": noisy, "nearly": nearly, "bad": ~gold}.items():
        publish(version, name, Detections(said, said))

    board = leaderboard(version.corpus)
    assert {name: (row.rank, row.tied_with_best) for name, row in board.items()} == {
        "best": (1, True),
        "nearly": (2, True),
        "bad": (3, False),
        "narrow": (None, None),
    }
    assert board["narrow"].macro_f1 == 1
    tests = rows(
        "SELECT * FROM comparisons WHERE corpus = :c AND metric = 'macro_f1'", c=version.corpus
    )
    by_pair = {(test.detector_a, test.detector_b): test for test in tests}
    assert (by_pair["narrow", "best"].emotions, by_pair["narrow", "best"].difference) == (["e0"], 0)
    assert by_pair["best", "bad"].low == -by_pair["bad", "best"].high > 0
    assert by_pair["best", "bad"].p_value >= by_pair["best", "bad"].p_uncorrected
    alike = "SELECT macro_f1 FROM leaderboard_by_emotions WHERE corpus = :c AND named_emotions = '{e0}' AND detector = :d"
    assert [value(alike, c=version.corpus, d=name) for name in ("narrow", "best", "bad")] == [
        1,
        1,
        0,
    ]


def test_a_new_metric_is_one_function(monkeypatch):
    monkeypatch.setitem(
        OVERALL, "found", lambda c, scope: c.tp.sum(axis=-1) / (c.tp + c.fn).sum(axis=-1)
    )
    gold = np.arange(100)[:, None] < [40, 10]
    version = stored(gold)
    publish(version, "d", Detections(gold, gold & [True, False]))
    sql = "SELECT value, low, high FROM metric_values WHERE corpus = :c AND metric = 'found'"
    ((found, low, high),) = rows(sql, c=version.corpus)
    assert low < found == 0.8 < high
