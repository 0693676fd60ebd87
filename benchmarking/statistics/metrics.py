"""The classification metrics, as functions of counts.

Each is the plug-in estimator: its usual definition, applied to the observed counts. Micro- and
macro-averages are as in Sokolova and Lapalme (2009), except that macro-F1 is the mean of the
emotions' F1, as in scikit-learn. A metric that is listed in `BY_EMOTION` or `OVERALL` gets an
interval, and rows in the view `metric_values`.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from .outcomes import FN, TP, Counts, Outcomes


@dataclass(frozen=True)
class Scope:
    """The emotions that an overall metric covers, as masks. They are the same in every resample."""

    predictable: np.ndarray
    """The emotions that the detector is scored on."""
    averaged: np.ndarray
    """Those of `predictable` that some text has. Only these enter a macro-average."""
    single_label: bool


def scope_of(outcomes: Outcomes, totals: np.ndarray, emotions: Collection[str]) -> Scope:
    """Return the scope that covers `emotions`, given counts of the shape (cell, emotion)."""
    predictable = np.array([emotion in emotions for emotion in outcomes.emotions])
    has_positives = totals[TP] + totals[FN] > 0
    return Scope(
        predictable, predictable & has_positives, single_label=outcomes.top_choice is not None
    )


def as_counts(cells: np.ndarray) -> Counts:
    """Split an array whose last two axes are (cell, emotion) into its named cells."""
    return Counts(*np.moveaxis(cells, -2, 0))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, with 0 / 0 taken as 0."""
    return part / np.maximum(whole, 1e-9)


def _masked_sum(values: np.ndarray, emotions: np.ndarray) -> np.ndarray:
    return values @ emotions.astype(values.dtype)


def _masked_mean(values: np.ndarray, emotions: np.ndarray) -> np.ndarray:
    return _masked_sum(values, emotions) / int(emotions.sum())


def accuracy(counts: Counts) -> np.ndarray:
    """Return each emotion's share of correct decisions."""
    return _ratio(counts.tp + counts.tn, counts.tp + counts.fp + counts.fn + counts.tn)


def precision(counts: Counts) -> np.ndarray:
    """Return each emotion's TP / (TP + FP), which is 0 if it is never predicted."""
    return _ratio(counts.tp, counts.tp + counts.fp)


def recall(counts: Counts) -> np.ndarray:
    """Return each emotion's TP / (TP + FN)."""
    return _ratio(counts.tp, counts.tp + counts.fn)


def f1(counts: Counts) -> np.ndarray:
    """Return each emotion's harmonic mean of precision and recall (van Rijsbergen, 1979)."""
    return _ratio(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)


def overall_accuracy(counts: Counts, scope: Scope) -> np.ndarray:
    """Return top-1 accuracy on a single-label corpus, or else the mean accuracy over emotions.

    Top-1 accuracy is over all texts, including those whose label the detector cannot predict.
    """
    if scope.single_label:
        return _ratio(counts.hits.sum(axis=-1), (counts.tp + counts.fn).sum(axis=-1))
    return _masked_mean(accuracy(counts), scope.predictable)


def macro_f1(counts: Counts, scope: Scope) -> np.ndarray:
    """Return the unweighted mean F1 of the emotions that have positives."""
    return _masked_mean(f1(counts), scope.averaged)


def macro_precision(counts: Counts, scope: Scope) -> np.ndarray:
    """Return the unweighted mean precision of the emotions that have positives."""
    return _masked_mean(precision(counts), scope.averaged)


def macro_recall(counts: Counts, scope: Scope) -> np.ndarray:
    """Return the unweighted mean recall of the emotions that have positives."""
    return _masked_mean(recall(counts), scope.averaged)


def micro_f1(counts: Counts, scope: Scope) -> np.ndarray:
    """Return the F1 of the counts pooled over emotions."""
    return f1(Counts(*(_masked_sum(cell, scope.predictable) for cell in counts)))


def weighted_f1(counts: Counts, scope: Scope) -> np.ndarray:
    """Return the mean F1 of the emotions, each weighted by its number of positives."""
    positives = counts.tp + counts.fn
    weighted_sum = _masked_sum(f1(counts) * positives, scope.predictable)
    return _ratio(weighted_sum, _masked_sum(positives, scope.predictable))


BY_EMOTION: dict[str, Callable[[Counts], np.ndarray]] = {
    "accuracy": accuracy,
    "precision": precision,
    "recall": recall,
    "f1": f1,
}
OVERALL: dict[str, Callable[[Counts, Scope], np.ndarray]] = {
    "accuracy": overall_accuracy,
    "macro_f1": macro_f1,
    "macro_precision": macro_precision,
    "macro_recall": macro_recall,
    "micro_f1": micro_f1,
    "weighted_f1": weighted_f1,
}
COMPARED = ("macro_f1", "accuracy")
"""The overall metrics on which detectors are tested against each other."""


def needs_positives(metric: str) -> bool:
    """Return whether a metric is undefined for an emotion that no text has."""
    return metric != "accuracy"


def is_defined(metric: str, scope: Scope) -> bool:
    """Return whether an overall metric has any emotion to cover."""
    emotions = scope.averaged if needs_positives(metric) else scope.predictable
    return bool(emotions.any())


def point_estimate(metric: str, outcomes: Outcomes) -> float | None:
    """Return an overall metric on the detector's emotions, or None if it is undefined."""
    totals = outcomes.totals()
    scope = scope_of(outcomes, totals, outcomes.predictable)
    if not is_defined(metric, scope):
        return None
    return float(OVERALL[metric](as_counts(totals), scope))
