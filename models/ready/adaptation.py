"""Unsupervised adaptation of a head: standardizing its margins on a new corpus's texts.

A new corpus shifts and narrows the margins, and its unlabelled texts show by how much.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

_SHARE_OF_SHIFT_REMOVED = 0.75  # The rest may be real: some corpora are angrier than others.
_MIN_RELATIVE_SPREAD = 0.5  # So that tiny differences between similar texts are not blown up.


@dataclass(frozen=True)
class Adaptation:
    """For each emotion, what to subtract from its margins and what to divide them by."""

    shift: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, margins: np.ndarray, usual_spread: np.ndarray) -> Self:
        """Estimate it from a corpus's margins and their usual standard deviations."""
        spread = np.maximum(margins.std(axis=0), _MIN_RELATIVE_SPREAD * usual_spread)
        return cls(margins.mean(axis=0) * _SHARE_OF_SHIFT_REMOVED, spread)

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        """Return the adapted margins, in units of their spread."""
        return (margins - self.shift) / self.spread
