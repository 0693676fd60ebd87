"""The columns of labels, status and scores that prediction adds to a user's rows."""

from collections.abc import Iterable, Sequence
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


def added_table(
    batches: Iterable[Detections], text_indices: Sequence[int | None], emotions: Sequence[str]
) -> pl.DataFrame:
    """Return the `added_columns` of some rows. An unreadable answer has only its status.

    Args:
        batches: The results for the distinct texts.
        text_indices: For each row, the index of its text among those of all batches. None if it
            has no text.
        emotions: The names of the columns of the detections.
    """
    scores = [np.empty((0, len(emotions)))]
    predicted = [np.empty((0, len(emotions)), bool)]
    statuses = []
    for detections in batches:
        scores.append(np.asarray(detections.scores, float))
        predicted.append(np.asarray(detections.predicted, bool))
        statuses += detections.statuses()

    labels = _joined_labels(np.vstack(predicted), emotions)
    rounded = np.round(np.vstack(scores), _SCORE_DECIMALS)
    status = pl.Series(statuses, dtype=pl.String)
    by_text = pl.DataFrame([labels, status, *map(pl.Series, rounded.T)], added_columns(emotions))
    by_row = by_text.select(pl.all().gather(pl.Series(text_indices, dtype=pl.UInt32)))
    is_readable = pl.col(STATUS_COLUMN).is_in(READABLE_STATUSES)
    return by_row.with_columns(
        pl.when(is_readable).then(pl.exclude(STATUS_COLUMN)),
        pl.col(STATUS_COLUMN).fill_null("missing"),
    )


def _joined_labels(predicted: np.ndarray, emotions: Sequence[str]) -> pl.Series:
    """Return each row's predicted emotions, separated by vertical bars, or else neutral."""
    names = [
        pl.when(pl.Series(flags)).then(pl.lit(emotion))
        for emotion, flags in zip(emotions, predicted.T, strict=True)
    ]
    joined = pl.concat_str(names, separator="|", ignore_nulls=True)
    return pl.select(joined.replace("", NEUTRAL)).to_series()
