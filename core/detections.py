"""What a detector returns."""

from dataclasses import dataclass

import numpy as np

from .chat import Answer

READABLE = ("ok", "truncated")


@dataclass(frozen=True)
class Detections:
    """A row a text and a column an emotion, in the order of the detector's `emotions`."""

    scores: np.ndarray
    predicted: np.ndarray
    status: list[str] | None = None
    """For each text: ok, truncated, unreadable, cut_off, too_long or missing. None is all ok."""
    evidence: list[dict[str, list[str]]] | None = None
    """For each text, the words behind each emotion."""
    answers: list[Answer] | None = None
    """For each text, the LLM's answer that was read."""
    earlier_seconds: float = 0.0
    """Time that was spent on these texts before, such as for their remembered embeddings."""

    def statuses(self) -> list[str]:
        return self.status if self.status is not None else ["ok"] * len(self.predicted)


def top_label(scores: np.ndarray) -> np.ndarray:
    """Predicts the best-scored emotion of each row and no other."""
    return np.eye(scores.shape[1], dtype=bool)[scores.argmax(axis=1)]


def decide(
    scores: np.ndarray,
    single_label: bool,
    thresholds: np.ndarray | float,
    status: list[str] | None = None,
) -> Detections:
    return Detections(scores, top_label(scores) if single_label else scores >= thresholds, status)
