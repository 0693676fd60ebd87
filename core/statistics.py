"""Metrics, intervals and paired tests, from the counts of `bootstrap.resample`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .bootstrap import Resamples

COMPARED_METRICS = ("macro_f1", "accuracy")


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


def emotion_metrics(counts: np.ndarray) -> dict[str, np.ndarray]:
    tp, fp, fn, tn, _ = np.moveaxis(counts, 1, 0)
    return {
        "accuracy": _ratio(tp + tn, tp + fp + fn + tn),
        "precision": _ratio(tp, tp + fp),
        "recall": _ratio(tp, tp + fn),
        "f1": _ratio(2 * tp, 2 * tp + fp + fn),
    }


def overall_metrics(counts: np.ndarray, single_label: bool) -> dict[str, np.ndarray]:
    tp, fp, fn, tn, hits = np.moveaxis(counts, 1, 0)
    each, support = emotion_metrics(counts), tp + fn
    if single_label:
        accuracy = _ratio(hits.sum(axis=1), support.sum(axis=1))
    else:
        accuracy = _ratio(each["accuracy"].sum(axis=1), (support + fp + tn > 0).sum(axis=1))
    return {
        "accuracy": accuracy,
        "macro_f1": each["f1"].mean(axis=1),
        "micro_f1": _ratio(2 * tp.sum(axis=1), (2 * tp + fp + fn).sum(axis=1)),
        "weighted_f1": _ratio((each["f1"] * support).sum(axis=1), support.sum(axis=1)),
    }


@dataclass(frozen=True)
class Interval:
    emotion: str
    """Empty for a metric over all emotions."""
    metric: str
    mean: float
    low: float
    high: float


def intervals(resamples: Resamples, single_label: bool) -> list[Interval]:
    """95% percentile intervals."""
    counts = resamples.counts[1:]
    series = {("", name): values for name, values in overall_metrics(counts, single_label).items()}
    for name, values in emotion_metrics(counts).items():
        series |= {
            (e, name): column for e, column in zip(resamples.emotions, values.T, strict=True)
        }
    table = np.array(list(series.values()))
    summary = np.vstack([table.mean(axis=1), np.percentile(table, [2.5, 97.5], axis=1)]).T
    return [Interval(*key, *row) for key, row in zip(series, summary.tolist(), strict=True)]


@dataclass(frozen=True)
class Difference:
    metric: str
    emotions: list[str]
    difference: float
    low: float
    high: float
    p_uncorrected: float


def paired_differences(a: Resamples, b: Resamples, single_label: bool) -> list[Difference]:
    """A minus B, on the emotions that both can name."""
    shared = [emotion for emotion in a.emotions if emotion in b.emotions]
    if not shared:
        return []
    first, second = (overall_metrics(side.on(shared), single_label) for side in (a, b))
    differences = []
    for metric in COMPARED_METRICS:
        gaps = first[metric] - second[metric]
        plain, resampled = float(gaps[0]), gaps[1:]
        low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
        differences.append(Difference(metric, shared, plain, low, high, _p_value(plain, resampled)))
    return differences


def _p_value(plain: float, resampled: np.ndarray) -> float:
    crossings = int(min((resampled <= 0).sum(), (resampled >= 0).sum()))
    counted = min(1.0, 2 * (crossings + 1) / (len(resampled) + 1))
    if crossings or not resampled.std():
        return counted
    # Counting cannot go below 0.001, which Holm's correction for 11 or more detectors would lift
    # above 0.05 for any gap. Past the last resample, the normal tail takes over.
    return min(counted, math.erfc(abs(plain) / resampled.std() / math.sqrt(2)))


def holm(p_values: Sequence[float]) -> list[float]:
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    corrected = np.empty(len(values))
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1).tolist()
