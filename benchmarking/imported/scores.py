"""Parsing the cells of a file's prediction columns into scores and labels."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.corpus import DetectionTask
from ...core.detections import top_label
from ...core.errors import UserError
from ...core.labels import NEUTRAL, NOT_ANNOTATED, PRESENT
from ...core.options import option
from ...core.wording import format_list
from ...corpora.labels.binary_cells import read_flags
from ...corpora.labels.gold import is_one_emotion
from ...corpora.labels.named_cells import LabelColumn, LabelNames
from ...corpora.spec import Layout
from ...corpora.table import Table
from ...workspace.progress import log
from .columns import PredictionColumns

_DEFAULT_THRESHOLD = 0.5

_ByEmotion = dict[str, np.ndarray]
"""For each emotion, a value for each row of the file."""


@dataclass(frozen=True)
class FilePredictions:
    """A file's predictions, with a row for each of its rows and a column for each emotion."""

    emotions: tuple[str, ...]
    scores: np.ndarray
    predicted: np.ndarray
    answered: np.ndarray
    """Whether each row holds any prediction."""


def parse_predictions(
    table: Table,
    columns: PredictionColumns,
    layout: Layout,
    threshold: float | None,
    task: DetectionTask,
) -> FilePredictions:
    """Read the columns' labels, or derive labels from their scores."""
    log.info("Reading predictions from: %s", format_list(columns.names))
    names = LabelNames(layout)
    if not columns.labels:
        scores = _read_scores(table, columns.by_emotion, layout)
    elif is_one_emotion(table, columns.labels, layout):
        scores = _read_scores(table, {columns.labels: names.declared[0]}, layout)
    else:
        cells = LabelColumn(_merge_zero_shot_scores(table, columns.labels), columns.labels, layout)
        if not cells.has_values:
            flags = cells.flags()
            scores = _read_scores(table, columns.by_emotion, layout)
            return _from_labels(table, flags, scores, names, task)
        scores = _scores_in_cells(cells, len(table.frame), names, layout)
    return _from_scores(table, scores, threshold, task)


def _merge_zero_shot_scores(table: Table, column: str) -> Table:
    """Join a zero-shot pipeline's lists of candidate labels and of `scores` into one JSON cell."""
    if "scores" not in table.columns or column == "scores":
        return table
    labels = table.frame[column]
    scores = table.frame["scores"]
    are_lists = labels.str.starts_with("[") & scores.str.contains(r"^\[\s*[-\d]")
    merged = '{"labels": ' + labels + ', "scores": ' + scores + "}"
    return table.with_columns(merged.zip_with(are_lists.fill_null(False), labels).alias(column))


def _scores_in_cells(
    cells: LabelColumn, row_count: int, names: LabelNames, layout: Layout
) -> _ByEmotion:
    """Read cells that pair labels with scores, such as {"joy": 0.9, "fear": 0.1}."""
    spread = cells.to_wide_table()
    scores = _read_scores(spread, {label: names.of(label) for label in spread.columns}, layout)
    label_sets = {frozenset(labels) for labels in cells.parsed if labels}
    shows_only_top_labels = len(label_sets) > 1 or len(label_sets.pop()) == 1
    if shows_only_top_labels:
        # The system may know emotions that never came out on top, so it is scored on all of them.
        return {emotion: np.full(row_count, np.nan) for emotion in names.declared} | scores
    return scores


def _from_labels(
    table: Table, flags: _ByEmotion, scores: _ByEmotion, names: LabelNames, task: DetectionTask
) -> FilePredictions:
    """Take the file's labels as they are. Without scores, a label scores 1 and its absence 0."""
    foreign = [
        emotion
        for emotion in flags
        if emotion not in (*task.emotions, NEUTRAL) and PRESENT in flags[emotion]
    ]
    if foreign:
        log.warning("The corpus lacks these predicted labels: %s", format_list(sorted(foreign)))
    emotions = _shared_emotions(table, list(scores) or names.declared, task)
    labels = _as_matrix(flags, emotions)
    predicted = labels == PRESENT
    values = _as_matrix(scores, emotions) if scores else predicted
    return FilePredictions(
        emotions=emotions,
        scores=np.nan_to_num(values.astype(float)),
        predicted=predicted,
        answered=(labels != NOT_ANNOTATED).any(axis=1),
    )


def _from_scores(
    table: Table, by_emotion: _ByEmotion, threshold: float | None, task: DetectionTask
) -> FilePredictions:
    """Derive labels by the threshold or, on a single-label corpus without one, by the top score."""
    emotions = _shared_emotions(table, list(by_emotion), task)
    answered = np.isfinite(np.array(list(by_emotion.values()))).sum(axis=0) > 0
    scores = _as_matrix(by_emotion, emotions)
    is_known = ~np.isnan(scores)
    known = scores[is_known]
    filled = np.where(is_known, scores, known.min(initial=0))
    are_probabilities = ((known >= 0) & (known <= 1)).all()
    if threshold is not None and threshold > 1 and are_probabilities:
        raise UserError(f"{table.name} has scores from 0 to 1, so none reaches {threshold:g}.")
    predicted = scores >= (_DEFAULT_THRESHOLD if threshold is None else threshold)
    if threshold is None and task.single_label and not np.isin(known, (0, 1)).all():
        # The top label may be one that the corpus lacks, so those compete too.
        foreign = by_emotion.keys() - set(emotions)
        all_scores = np.nan_to_num(_as_matrix(by_emotion, (*emotions, *foreign)), nan=-np.inf)
        is_top = top_label(all_scores)[:, : len(emotions)] & is_known
        if emotions == task.emotions or task.members:
            return FilePredictions(emotions, filled, is_top, answered)
        # It may also be one that the file does not show, so the default threshold still applies.
        predicted &= is_top
    if threshold is None and not are_probabilities:
        raise UserError(
            f"{table.name} has scores outside 0 to 1. "
            f"Say where present begins: {option('threshold')}."
        )
    return FilePredictions(emotions, filled, predicted, answered)


def _as_matrix(by_emotion: _ByEmotion, emotions: tuple[str, ...]) -> np.ndarray:
    return np.array([by_emotion[emotion] for emotion in emotions]).T


def _shared_emotions(table: Table, in_file: list[str], task: DetectionTask) -> tuple[str, ...]:
    """Return the corpus's emotions that the file predicts, and refuse a file that has none."""
    shared = tuple(emotion for emotion in task.emotions if emotion in in_file)
    if not shared:
        raise UserError(
            f"{table.name} predicts none of: {', '.join(task.emotions)}. "
            f"Name its columns with {option('label_column')} or {option('label_columns')}."
        )
    return shared


def _read_scores(table: Table, columns: dict[str, str], layout: Layout) -> _ByEmotion:
    """Read numbers, percentages and flags such as "yes" as scores, with NaN where there is none.

    `columns` maps a column to its emotion. Of several columns for one emotion, the highest counts.
    """
    scores: _ByEmotion = {}
    for column, emotion in columns.items():
        cells = table.frame[column].str.strip_chars().str.replace(",", ".", literal=True)
        numbers = cells.str.strip_suffix("%").cast(pl.Float64, strict=False)
        is_percentage = cells.str.ends_with("%").fill_null(False)
        values = numbers.to_numpy() / np.where(is_percentage, 100, 1)
        is_coded = table.frame[column].is_in(list(layout.cell_values)).fill_null(False).to_numpy()
        is_flag = ~np.isfinite(values) | is_coded
        if is_flag.any():
            flags = read_flags(table.filter(pl.Series(is_flag)), column, layout)
            values[is_flag] = np.where(flags == NOT_ANNOTATED, np.nan, flags)
        scores[emotion] = np.fmax(scores.get(emotion, values), values)
    return scores
