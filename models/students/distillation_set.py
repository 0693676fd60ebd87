"""Unlabelled texts with a teacher's predictions, for a student to learn from."""

from dataclasses import dataclass

import numpy as np

# The sizes of a distillation set.
MIN_DISTILLATION_TEXTS = 100
DEFAULT_DISTILLATION_TEXTS = 10_000
MAX_DISTILLATION_TEXTS = 200_000
_HARD_LABEL_WEIGHT = 0.25


@dataclass(frozen=True)
class DistillationSet:
    """Texts, and the teacher's scores and labels for them, both of shape (texts, emotions)."""

    texts: list[str]
    language: str
    emotions: tuple[str, ...]
    scores: np.ndarray
    predicted: np.ndarray
    knows_the_labels: bool
    """Whether the teacher was itself trained on all the labels that the student gets."""

    def targets(self) -> np.ndarray:
        """Return the student's regression targets: the scores, moved towards the teacher's labels.

        A rare emotion has a low threshold, and the scores alone would hardly show where it lies.
        If the scores are not probabilities, the targets are the labels alone.
        """
        if self.scores.min() < 0 or self.scores.max() > 1:
            return self.predicted.astype(float)
        return self.scores + _HARD_LABEL_WEIGHT * (self.predicted - self.scores)
