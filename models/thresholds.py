"""Turning scores into labels. Callers pass scores of texts that will not be scored."""

from typing import Any, Literal

import numpy as np

from ..core.corpus import DetectionTask
from ..core.labels import NOT_ANNOTATED, PRESENT

ThresholdRule = Literal["fixed", "best-f1", "expected-f1", "balanced"]
GRID = np.arange(1001) / 1000


def choose_thresholds(
    rule: ThresholdRule, scores: np.ndarray, gold: np.ndarray, fixed: float = 0.5
) -> np.ndarray:
    """One threshold an emotion. An emotion is predicted when its score is at or above it."""
    thresholds = np.full(gold.shape[1], fixed)
    if rule == "fixed":
        return thresholds
    if rule == "balanced":
        tp, predicted, positives = _sweep(scores.ravel(), gold.ravel())
        if not tp.any():
            return thresholds
        # Without true positives precision and recall are both 0, which is no solution.
        gap = np.where(tp > 0, np.abs(tp / np.maximum(predicted, 1) - tp / positives), np.inf)
        return np.full(gold.shape[1], _middle(gap == gap.min()))
    for emotion in range(gold.shape[1]):
        tp, predicted, positives = _sweep(scores[:, emotion], gold[:, emotion])
        if positives and rule == "expected-f1":
            # Calibrated scores stand in for the labels, whose noise would decide for a rare emotion.
            chances = np.sort(scores[gold[:, emotion] != NOT_ANNOTATED, emotion])[::-1]
            expected = 2 * np.cumsum(chances) / (np.arange(1, len(chances) + 1) + chances.sum())
            thresholds[emotion] = chances[expected.argmax()] * (1 - 1e-6)
        elif positives:
            f1 = 2 * tp / (predicted + positives)
            thresholds[emotion] = _middle(f1 == f1.max())
    return thresholds


def threshold_facts(thresholds: np.ndarray, task: DetectionTask) -> dict[str, Any]:
    named = dict(zip(task.emotions, thresholds.tolist(), strict=True))
    return {} if task.single_label else {"thresholds": named}


def _sweep(scores: np.ndarray, gold: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    annotated, positive = np.sort(scores[gold != NOT_ANNOTATED]), np.sort(scores[gold == PRESENT])
    tp = len(positive) - np.searchsorted(positive, GRID)
    return tp, len(annotated) - np.searchsorted(annotated, GRID), len(positive)


def _middle(best: np.ndarray) -> float:
    candidates = GRID[best]
    return float(candidates[len(candidates) // 2])
