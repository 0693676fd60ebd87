"""From a model's margins to probabilities. Callers pass margins of texts that it has not learned from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_softmax, softmax

from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT

_NEVER = -10.0
_LEAST_SLOPE = 0.1  # With a handful of examples it could come out negative, and reverse the model.
_PULL_TO_COMMON_SLOPE = 10.0


@dataclass(frozen=True)
class Calibration:
    slopes: np.ndarray
    intercepts: np.ndarray
    single_label: bool = False
    """Whether a text's probabilities add up to one."""

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        logits = margins * self.slopes + self.intercepts
        return softmax(logits, axis=1) if self.single_label else expit(logits)

    def arrays(self) -> dict[str, np.ndarray]:
        lines = np.array([self.slopes, self.intercepts])
        return {"calibration": lines, "adds_up": np.array(self.single_label)}

    @staticmethod
    def of(arrays: dict[str, np.ndarray]) -> "Calibration":
        """A model without a calibration has log odds for margins."""
        slopes, intercepts = arrays.get("calibration", np.array([[1.0], [0.0]]))
        return Calibration(slopes, intercepts, bool(arrays.get("adds_up", False)))


def calibrate(margins: np.ndarray, gold: np.ndarray, single_label: bool) -> Calibration:
    """Platt's scaling. The emotions' slopes are drawn together, so that a rare one borrows from the
    others; labels that exclude each other share one. A margin of NaN counts as an average one.
    """
    from scipy.optimize import minimize

    known, present, absent = gold != NOT_ANNOTATED, gold == PRESENT, gold == ABSENT
    counted = known & np.isfinite(margins)
    centres = np.where(counted, margins, 0).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
    scaled = np.where(counted, margins - centres, 0.0)
    spread = np.sqrt((scaled**2).sum() / max(counted.sum(), 1)) or 1.0
    scaled /= spread
    # Platt's soft targets keep a few well-parted examples from giving certainty.
    positives, negatives = present.sum(axis=0), absent.sum(axis=0)
    targets = np.where(present, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    if single_label:
        known = known & present.any(axis=1, keepdims=True)
        targets = (present + 1 / max(len(gold), 1)) * known
        targets /= np.maximum(targets.sum(axis=1, keepdims=True), 1e-9)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, intercepts = np.split(parameters, [1 if single_label else gold.shape[1]])
        logits = scaled * slopes + intercepts
        if single_label:
            each, errors = -targets * log_softmax(logits, axis=1), softmax(logits, axis=1) - targets
        else:
            each, errors = np.logaddexp(0, logits) - targets * logits, expit(logits) - targets
        errors = errors * known
        by_slope, apart = (errors * scaled).sum(axis=0), slopes - slopes.mean()
        by_slope = by_slope.sum(keepdims=True) if single_label else by_slope
        return (
            (each * known).sum() + _PULL_TO_COMMON_SLOPE * (apart**2).sum() / 2,
            np.concatenate([by_slope + _PULL_TO_COMMON_SLOPE * apart, errors.sum(axis=0)]),
        )

    count = 1 if single_label else gold.shape[1]
    bounds = [(_LEAST_SLOPE, None)] * count + [(None, None)] * gold.shape[1]
    start = np.concatenate([np.ones(count), np.zeros(gold.shape[1])])
    found = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    slopes = np.resize(found[:count], gold.shape[1]) / spread
    intercepts = np.where(known.any(axis=0), found[count:] - slopes * centres, _NEVER)
    return Calibration(slopes, intercepts, single_label)
