"""Every metric, once. One that is listed here gets its interval and its rows in `metric_values`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from .outcomes import FN, TP, Counts, Outcomes


@dataclass(frozen=True)
class Scope:
    """Which emotions a metric over all emotions covers. It is the same in every resample."""

    named: np.ndarray
    averaged: np.ndarray
    """Those of the named that have positives. Without any, there is nothing to find."""
    single_label: bool


def scope_of(outcomes: Outcomes, totals: np.ndarray, emotions: Collection[str]) -> Scope:
    named = np.array([emotion in emotions for emotion in outcomes.emotions])
    return Scope(named, named & (totals[TP] + totals[FN] > 0), outcomes.top_choice is not None)


def as_counts(cells: np.ndarray) -> Counts:
    """From an array whose last two axes are the cell and the emotion."""
    return Counts(*np.moveaxis(cells, -2, 0))


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Undefined counts as 0."""
    return part / np.maximum(whole, 1e-9)


def _total(values: np.ndarray, emotions: np.ndarray) -> np.ndarray:
    return values @ emotions.astype(values.dtype)


def _mean(values: np.ndarray, emotions: np.ndarray) -> np.ndarray:
    return _total(values, emotions) / int(emotions.sum())


def accuracy(c: Counts) -> np.ndarray:
    return _ratio(c.tp + c.tn, c.tp + c.fp + c.fn + c.tn)


def precision(c: Counts) -> np.ndarray:
    return _ratio(c.tp, c.tp + c.fp)


def recall(c: Counts) -> np.ndarray:
    return _ratio(c.tp, c.tp + c.fn)


def f1(c: Counts) -> np.ndarray:
    return _ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn)


def overall_accuracy(c: Counts, scope: Scope) -> np.ndarray:
    """Top-1 over all texts, also those whose label the detector cannot name; else the mean."""
    if scope.single_label:
        return _ratio(c.hits.sum(axis=-1), (c.tp + c.fn).sum(axis=-1))
    return _mean(accuracy(c), scope.named)


def macro_f1(c: Counts, scope: Scope) -> np.ndarray:
    return _mean(f1(c), scope.averaged)


def macro_precision(c: Counts, scope: Scope) -> np.ndarray:
    return _mean(precision(c), scope.averaged)


def macro_recall(c: Counts, scope: Scope) -> np.ndarray:
    return _mean(recall(c), scope.averaged)


def micro_f1(c: Counts, scope: Scope) -> np.ndarray:
    return f1(Counts(*(_total(cell, scope.named) for cell in c)))


def weighted_f1(c: Counts, scope: Scope) -> np.ndarray:
    positives = c.tp + c.fn
    return _ratio(_total(f1(c) * positives, scope.named), _total(positives, scope.named))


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


def needs_positives(metric: str) -> bool:
    """Whether it means nothing where no text has the emotion."""
    return metric != "accuracy"


def is_defined(metric: str, scope: Scope) -> bool:
    return bool((scope.averaged if needs_positives(metric) else scope.named).any())


def point(metric: str, outcomes: Outcomes) -> float | None:
    """A metric over all emotions that the detector names, without an interval."""
    totals = outcomes.totals()
    scope = scope_of(outcomes, totals, outcomes.named)
    return float(OVERALL[metric](as_counts(totals), scope)) if is_defined(metric, scope) else None
