"""A new corpus shifts and narrows the head's margins. Its unlabelled texts show by how much."""

from dataclasses import dataclass

import numpy as np

PRESENT_FROM = 0.75
"""In units of an emotion's spread."""
_SHIFT_UNDONE = 0.75  # The rest may be real: some corpora are angrier than others.
_LEAST_SPREAD = 0.5  # Of the usual one, so that texts that are all alike are not torn apart.


@dataclass(frozen=True)
class Adaptation:
    shift: np.ndarray
    spread: np.ndarray

    @staticmethod
    def to(margins: np.ndarray, usual_spread: np.ndarray) -> "Adaptation":
        spread = np.maximum(margins.std(axis=0), _LEAST_SPREAD * usual_spread)
        return Adaptation(margins.mean(axis=0) * _SHIFT_UNDONE, spread)

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return (margins - self.shift) / self.spread
