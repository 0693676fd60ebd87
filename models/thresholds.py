"""Choosing the thresholds that turn scores into labels."""

from typing import Any, Literal

import numpy as np

from ..core.corpus import DetectionTask
from ..core.labels import NOT_ANNOTATED, PRESENT

ThresholdRule = Literal["fixed", "best-f1", "expected-f1", "balanced"]
DEFAULT_THRESHOLD = 0.5
_GRID = np.arange(1001) / 1000


def choose_thresholds(rule: ThresholdRule, scores: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Return a threshold for each emotion. It is predicted where its score is at or above that.

    An emotion without positive labels keeps the default, except under `balanced`.

    Args:
        rule: `fixed` keeps the default. `best-f1` maximises each emotion's F1, and `expected-f1`
            its expected F1 under the scores. `balanced` gives all emotions the one threshold at
            which micro precision is closest to micro recall.
        scores: Shape (texts, emotions), for texts that will not be evaluated on.
        gold: The labels, in the same shape.
    """
    emotion_count = gold.shape[1]
    if rule == "fixed":
        return np.full(emotion_count, DEFAULT_THRESHOLD)
    if rule == "balanced":
        return np.full(emotion_count, _break_even_threshold(scores.ravel(), gold.ravel()))
    choose = _expected_f1_threshold if rule == "expected-f1" else _best_f1_threshold
    thresholds = np.full(emotion_count, DEFAULT_THRESHOLD)
    for emotion in np.flatnonzero((gold == PRESENT).any(axis=0)):
        thresholds[emotion] = choose(scores[:, emotion], gold[:, emotion])
    return thresholds


def threshold_facts(thresholds: np.ndarray, task: DetectionTask) -> dict[str, Any]:
    """Return the thresholds by emotion, to store with a training. A single-label task has none."""
    by_emotion = dict(zip(task.emotions, thresholds.tolist(), strict=True))
    return {} if task.single_label else {"thresholds": by_emotion}


def _best_f1_threshold(scores: np.ndarray, gold: np.ndarray) -> float:
    true_positives, predicted, positives = _counts_on_grid(scores, gold)
    f1 = 2 * true_positives / (predicted + positives)
    return _middle_of_grid(f1 == f1.max())


def _expected_f1_threshold(scores: np.ndarray, gold: np.ndarray) -> float:
    """Maximise F1 with calibrated scores in place of labels, which are noisy for a rare emotion."""
    probabilities = np.sort(scores[gold != NOT_ANNOTATED])[::-1]
    predicted = np.arange(1, len(probabilities) + 1)
    expected_f1 = 2 * np.cumsum(probabilities) / (predicted + probabilities.sum())
    last_predicted = probabilities[int(expected_f1.argmax())]
    return last_predicted * (1 - 1e-6)  # Rounding must not drop that text.


def _break_even_threshold(scores: np.ndarray, gold: np.ndarray) -> float:
    """Return the threshold at which precision is closest to recall."""
    true_positives, predicted, positives = _counts_on_grid(scores, gold)
    if not true_positives.any():
        return DEFAULT_THRESHOLD
    precision = true_positives / np.maximum(predicted, 1)
    recall = true_positives / positives
    # Without true positives precision and recall are both 0, which is no solution.
    gap = np.where(true_positives > 0, np.abs(precision - recall), np.inf)
    return _middle_of_grid(gap == gap.min())


def _counts_on_grid(scores: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Count the true and the predicted positives at each threshold of the grid, and all positives."""
    annotated = np.sort(scores[gold != NOT_ANNOTATED])
    positive = np.sort(scores[gold == PRESENT])
    true_positives = len(positive) - np.searchsorted(positive, _GRID)
    predicted = len(annotated) - np.searchsorted(annotated, _GRID)
    return true_positives, predicted, len(positive)


def _middle_of_grid(is_best: np.ndarray) -> float:
    """Break a tie between thresholds by taking the middle one."""
    candidates = _GRID[is_best]
    return float(candidates[len(candidates) // 2])
