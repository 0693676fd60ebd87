"""The columns that labelling adds to a text's row."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from ..core.detections import READABLE, Detections
from ..core.errors import UserError
from ..core.labels import NEUTRAL

LABELS_COLUMN, STATUS_COLUMN, SCORE_PREFIX = "predicted_labels", "prediction_status", "score_"


def distinct_texts(texts: Iterable[str]) -> list[str]:
    """Those to detect: each once, and no empty one."""
    return [text for text in dict.fromkeys(texts) if text]


def added_columns(emotions: Sequence[str]) -> dict[str, Any]:
    scores = {SCORE_PREFIX + emotion: pl.Float64 for emotion in emotions}
    return {LABELS_COLUMN: pl.String, STATUS_COLUMN: pl.String} | scores


def check_scores(found: Detections) -> None:
    if not np.isfinite(np.asarray(found.scores, float)[np.isin(found.statuses(), READABLE)]).all():
        raise UserError(
            "The detector gave a score that is not a finite number. Nothing was written."
        )


def added_cells(
    found: Detections | None, places: Sequence[int | None], emotions: Sequence[str]
) -> list[list[Any]]:
    """For each row, given the place of its text in what was found, or None if it has no text."""
    unknown = [None] * len(emotions)
    cells = found and [
        ["|".join(compress(emotions, flags)) or NEUTRAL, status, *row]
        if status in READABLE
        else [None, status, *unknown]
        for status, flags, row in zip(
            found.statuses(),
            np.asarray(found.predicted).tolist(),
            np.round(np.asarray(found.scores, float), 6).tolist(),
            strict=True,
        )
    ]
    return [[None, "missing", *unknown] if at is None or not cells else cells[at] for at in places]
