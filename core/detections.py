"""What a detector returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .chat import Answer

READABLE = ("ok", "truncated", "prose")
BASELINES = ("prior", "always-absent", "always-present")


@dataclass(frozen=True)
class Detections:
    """A row a text and a column an emotion, in the order of the detector's `emotions`."""

    scores: np.ndarray
    predicted: np.ndarray
    status: list[str] | None = None
    """For each text: one of READABLE, or unreadable, cut_off, too_long, refused, failed or missing."""
    evidence: list[dict[str, list[str]]] | None = None
    """For each text, the words behind each emotion."""
    answers: list[Answer] | None = None
    """For each text, the LLM's answer that was read."""
    earlier_seconds: float = 0.0
    """Time that was spent on these texts before, such as for their remembered embeddings."""

    def statuses(self) -> list[str]:
        return self.status if self.status is not None else ["ok"] * len(self.predicted)

    def grouped(self, named: Sequence[str], sources: Mapping[str, Sequence[str]]) -> "Detections":
        """A group is predicted if any of its emotions is, and has the highest of their scores."""
        columns = [[named.index(emotion) for emotion in group] for group in sources.values()]
        scores, predicted = (
            np.column_stack([np.asarray(array)[:, group].max(axis=1) for group in columns])
            for array in (self.scores, self.predicted)
        )
        evidence = self.evidence and [_grouped_words(found, sources) for found in self.evidence]
        return replace(self, scores=scores, predicted=predicted, evidence=evidence)


def _grouped_words(
    found: dict[str, list[str]], sources: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    words = {name: [w for e in group for w in found.get(e, ())] for name, group in sources.items()}
    return {name: list(dict.fromkeys(listed)) for name, listed in words.items() if listed}


def top_label(scores: np.ndarray) -> np.ndarray:
    """Predicts the best-scored emotion of each row and no other. Of a tie it predicts all, since
    any one would be chosen by the order of the labels; of a row of zeros, none.
    """
    return (scores == scores.max(axis=1, keepdims=True)) & scores.any(axis=1, keepdims=True)


def decide(
    scores: np.ndarray,
    single_label: bool,
    thresholds: np.ndarray | float,
    status: list[str] | None = None,
) -> Detections:
    return Detections(scores, top_label(scores) if single_label else scores >= thresholds, status)
