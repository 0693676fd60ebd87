"""What a detector returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .chat import Answer

READABLE_STATUSES = ("ok", "truncated", "prose")
"""The statuses of a text for which the detector gave a usable answer."""
STATUSES = (*READABLE_STATUSES, "unreadable", "cut_off", "too_long", "refused", "failed", "missing")
BASELINES = ("prior", "always-absent", "always-present")
"""The names of the detectors that ignore the text."""


@dataclass(frozen=True)
class Detections:
    """A detector's output for a batch of texts.

    `scores` and the boolean `predicted` have a row for each text and a column for each emotion, in
    the order of the detector's `emotions`.
    """

    scores: np.ndarray
    predicted: np.ndarray
    status: list[str] | None = None
    """For each text: one of `STATUSES`."""
    evidence: list[dict[str, list[str]]] | None = None
    """For each text, the words behind each emotion."""
    answers: list[Answer] | None = None
    """For each text, the LLM's answer that was read."""
    earlier_seconds: float = 0.0
    """Time that an earlier run spent on these texts, such as to compute cached embeddings."""

    def statuses(self) -> list[str]:
        """Return each text's status, which is "ok" if the detector reported none."""
        return self.status if self.status is not None else ["ok"] * len(self.predicted)

    def grouped(self, named: Sequence[str], sources: Mapping[str, Sequence[str]]) -> "Detections":
        """Merge emotions into groups, such as positive and negative.

        A group is predicted if any of its emotions is, and has the highest of their scores.

        Args:
            named: The emotion of each present column.
            sources: For each group, the emotions that it merges.
        """
        columns = [[named.index(emotion) for emotion in group] for group in sources.values()]
        return replace(
            self,
            scores=_group_maxima(self.scores, columns),
            predicted=_group_maxima(self.predicted, columns),
            evidence=self.evidence and [_group_evidence(words, sources) for words in self.evidence],
        )


def _group_maxima(values: np.ndarray, columns: list[list[int]]) -> np.ndarray:
    return np.column_stack([np.asarray(values)[:, group].max(axis=1) for group in columns])


def _group_evidence(
    words_by_emotion: dict[str, list[str]], sources: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Return the distinct words behind each group, leaving out the groups that have none."""
    words_by_group = {}
    for group, emotions in sources.items():
        words = [word for emotion in emotions for word in words_by_emotion.get(emotion, ())]
        if words:
            words_by_group[group] = list(dict.fromkeys(words))
    return words_by_group


def top_label(scores: np.ndarray) -> np.ndarray:
    """Mark the highest-scoring emotion in each row.

    A tie marks all the tied emotions, since choosing one would depend on the order of the labels.
    A row of zeros marks none.
    """
    return (scores == scores.max(axis=1, keepdims=True)) & scores.any(axis=1, keepdims=True)


def apply_thresholds(
    scores: np.ndarray,
    single_label: bool,
    thresholds: np.ndarray | float,
    status: list[str] | None = None,
) -> Detections:
    """Turn scores into detections: the top label if `single_label`, else by the thresholds."""
    predicted = top_label(scores) if single_label else scores >= thresholds
    return Detections(scores, predicted, status)
