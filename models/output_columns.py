"""The columns of labels, status and scores that prediction adds to a user's rows."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from ..core.detections import READABLE_STATUSES, Detections
from ..core.errors import UserError
from ..core.labels import NEUTRAL

LABELS_COLUMN = "predicted_labels"
STATUS_COLUMN = "prediction_status"
SCORE_PREFIX = "score_"
_SCORE_DECIMALS = 6


def distinct_texts(texts: Iterable[str]) -> list[str]:
    """Return the texts to run a detector on: each once, in order, and no empty one."""
    return [text for text in dict.fromkeys(texts) if text]


def added_columns(emotions: Sequence[str]) -> dict[str, Any]:
    """Return the polars schema of the added columns."""
    scores = {SCORE_PREFIX + emotion: pl.Float64 for emotion in emotions}
    return {LABELS_COLUMN: pl.String, STATUS_COLUMN: pl.String} | scores


def check_scores(detections: Detections) -> None:
    """Raise `UserError` if a text with a readable answer has a score that is NaN or infinite."""
    is_readable = np.isin(detections.statuses(), READABLE_STATUSES)
    if not np.isfinite(np.asarray(detections.scores, float)[is_readable]).all():
        raise UserError(
            "The detector gave a score that is not a finite number. Nothing was written."
        )


def added_cells(
    detections: Detections | None, text_indices: Sequence[int | None], emotions: Sequence[str]
) -> list[list[Any]]:
    """Return each row's cells, in the order of `added_columns`.

    Args:
        detections: The results for the distinct texts, or None if there were none.
        text_indices: For each row, the index of its text in `detections`. None if it has no text.
        emotions: The names of the columns of `detections`.
    """
    cells_by_text = _cells_by_text(detections, emotions) if detections else []
    no_scores = [None] * len(emotions)
    return [
        cells_by_text[index]
        if index is not None and cells_by_text
        else [None, "missing", *no_scores]
        for index in text_indices
    ]


def _cells_by_text(detections: Detections, emotions: Sequence[str]) -> list[list[Any]]:
    """Return the cells for each detected text. An unreadable answer has only its status."""
    predicted = np.asarray(detections.predicted).tolist()
    scores = np.round(np.asarray(detections.scores, float), _SCORE_DECIMALS).tolist()
    no_scores = [None] * len(emotions)
    cells = []
    for status, flags, text_scores in zip(detections.statuses(), predicted, scores, strict=True):
        if status in READABLE_STATUSES:
            cells.append(["|".join(compress(emotions, flags)) or NEUTRAL, status, *text_scores])
        else:
            cells.append([None, status, *no_scores])
    return cells
