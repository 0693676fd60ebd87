"""What a teacher has said about unlabelled texts."""

from dataclasses import dataclass

import numpy as np

LEAST_TEXTS, USUAL_TEXTS, MOST_TEXTS = 100, 10_000, 200_000
_WEIGHT_OF_DECISIONS = 0.25


@dataclass(frozen=True)
class DistillationSet:
    texts: list[str]
    language: str
    emotions: tuple[str, ...]
    scores: np.ndarray
    predicted: np.ndarray
    knows_the_labels: bool
    """Whether the teacher has itself learned from all the labels that the student gets."""

    def targets(self) -> np.ndarray:
        """A rare emotion is decided at low scores, which alone would hardly show where."""
        if self.scores.min() < 0 or self.scores.max() > 1:
            return self.predicted.astype(float)
        return self.scores + _WEIGHT_OF_DECISIONS * (self.predicted - self.scores)
