"""Platt scaling, which turns a model's margins into probabilities."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit, log_softmax, softmax

from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT

_INTERCEPT_WITHOUT_LABELS = -10.0
_MIN_SLOPE = 0.1  # With a handful of examples it could come out negative, and reverse the model.
_SLOPE_SHRINKAGE = 10.0
"""The weight of the penalty on the slopes' squared distances from their mean."""


@dataclass(frozen=True)
class Calibration:
    """For each emotion, a line that maps margins to logits."""

    slopes: np.ndarray
    intercepts: np.ndarray
    single_label: bool = False
    """Whether a text's probabilities add up to one."""

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        """Return the probabilities for margins of shape (texts, emotions)."""
        logits = margins * self.slopes + self.intercepts
        return softmax(logits, axis=1) if self.single_label else expit(logits)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the named arrays under which a calibration is saved."""
        lines = np.array([self.slopes, self.intercepts])
        return {"calibration": lines, "adds_up": np.array(self.single_label)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        """Read a saved calibration. If the arrays hold none, margins are taken as log odds."""
        slopes, intercepts = arrays.get("calibration", np.array([[1.0], [0.0]]))
        return cls(slopes, intercepts, bool(arrays.get("adds_up", False)))


def calibrate(margins: np.ndarray, gold: np.ndarray, single_label: bool) -> Calibration:
    """Fit Platt scaling (Platt, 1999), with the emotions' slopes shrunk towards their mean.

    The shrinkage lets a rare emotion borrow strength from the others.

    Args:
        margins: Shape (texts, emotions), for texts that the model was not trained on. NaN counts
            as the emotion's mean margin.
        gold: The labels, in the same shape.
        single_label: Whether the labels exclude each other. They then share one slope.
    """
    from scipy.optimize import minimize

    is_known = gold != NOT_ANNOTATED
    standardized, means, spread = _standardize(margins, is_known & np.isfinite(margins))
    if single_label:
        is_known = is_known & (gold == PRESENT).any(axis=1, keepdims=True)
    targets = _soft_targets(gold, is_known, single_label)

    emotion_count = gold.shape[1]
    slope_count = 1 if single_label else emotion_count
    bounds = [(_MIN_SLOPE, None)] * slope_count + [(None, None)] * emotion_count
    start = np.concatenate([np.ones(slope_count), np.zeros(emotion_count)])
    loss = partial(_loss_and_gradient, standardized, targets, is_known, single_label)
    parameters = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x

    # Undo the standardization, so that the lines apply to raw margins.
    slopes = np.resize(parameters[:slope_count], emotion_count) / spread
    intercepts = parameters[slope_count:] - slopes * means
    intercepts = np.where(is_known.any(axis=0), intercepts, _INTERCEPT_WITHOUT_LABELS)
    return Calibration(slopes, intercepts, single_label)


def _standardize(
    margins: np.ndarray, is_counted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return standardized margins, each emotion's mean, and the pooled standard deviation."""
    means = np.where(is_counted, margins, 0).sum(axis=0) / np.maximum(is_counted.sum(axis=0), 1)
    standardized = np.where(is_counted, margins - means, 0.0)
    spread = np.sqrt((standardized**2).sum() / max(is_counted.sum(), 1)) or 1.0
    standardized /= spread
    return standardized, means, spread


def _soft_targets(gold: np.ndarray, is_known: np.ndarray, single_label: bool) -> np.ndarray:
    """Return smoothed labels, so that a few well-separated examples do not give certainty."""
    is_present = gold == PRESENT
    if single_label:
        targets = (is_present + 1 / max(len(gold), 1)) * is_known
        return targets / np.maximum(targets.sum(axis=1, keepdims=True), 1e-9)
    positives = is_present.sum(axis=0)
    negatives = (gold == ABSENT).sum(axis=0)
    return np.where(is_present, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def _loss_and_gradient(
    margins: np.ndarray,
    targets: np.ndarray,
    is_known: np.ndarray,
    single_label: bool,
    parameters: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Return the penalised cross-entropy and its gradient. `parameters` are slopes, then intercepts."""
    slopes, intercepts = np.split(parameters, [1 if single_label else targets.shape[1]])
    logits = margins * slopes + intercepts
    if single_label:
        losses = -targets * log_softmax(logits, axis=1)
        errors = softmax(logits, axis=1) - targets
    else:
        losses = np.logaddexp(0, logits) - targets * logits
        errors = expit(logits) - targets
    errors = errors * is_known
    slope_gradient = (errors * margins).sum(axis=0)
    if single_label:
        slope_gradient = slope_gradient.sum(keepdims=True)
    deviations = slopes - slopes.mean()
    loss = (losses * is_known).sum() + _SLOPE_SHRINKAGE * (deviations**2).sum() / 2
    gradient = np.concatenate([slope_gradient + _SLOPE_SHRINKAGE * deviations, errors.sum(axis=0)])
    return loss, gradient
