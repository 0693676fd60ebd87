"""From the cells of the prediction columns to scores and labels."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.corpus import DetectionTask
from ...core.detections import top_label
from ...core.errors import UserError
from ...core.labels import NEUTRAL, NOT_ANNOTATED, PRESENT
from ...core.wording import format_list
from ...corpora.flags import read_flags
from ...corpora.gold import is_one_emotion
from ...corpora.label_cells import LabelColumn, LabelNames
from ...corpora.spec import Layout
from ...corpora.table import Table
from ...workspace.progress import log
from .choosing import Columns


@dataclass(frozen=True)
class Output:
    """A row for each row of the file."""

    emotions: tuple[str, ...]
    scores: np.ndarray
    predicted: np.ndarray
    answered: np.ndarray


def read_output(
    table: Table, columns: Columns, layout: Layout, threshold: float | None, task: DetectionTask
) -> Output:
    log.info("Reading predictions from: %s", format_list(columns.names))
    names = LabelNames(layout)
    if not columns.listed:
        return _decided(table, _numbers(table, columns.each, layout), threshold, task)
    if is_one_emotion(table, columns.listed, layout):
        scores = _numbers(table, {columns.listed: names.declared[0]}, layout)
        return _decided(table, scores, threshold, task)
    cells = LabelColumn(_with_scores(table, columns.listed), columns.listed, layout)
    if cells.has_values:
        spread = cells.spread()
        scores = _numbers(spread, {label: names.of(label) for label in spread.columns}, layout)
        # Cells that give only the top labels come from a system that knows more than they show.
        shown = {frozenset(each) for each in cells.parsed if each}
        if len(shown) > 1 or len(shown.pop()) == 1:
            scores = {e: np.full(len(table.frame), np.nan) for e in names.declared} | scores
        return _decided(table, scores, threshold, task)
    flags, scores = cells.flags(), _numbers(table, columns.each, layout)
    if foreign := [e for e in flags if e not in (*task.emotions, NEUTRAL) and PRESENT in flags[e]]:
        log.warning("The corpus lacks these predicted labels: %s", format_list(sorted(foreign)))
    emotions = _shared(table, list(scores) or names.declared, task)
    matrix = np.array([flags[emotion] for emotion in emotions]).T
    values = np.array([scores[emotion] for emotion in emotions]).T if scores else matrix == PRESENT
    answered = (matrix != NOT_ANNOTATED).any(axis=1)
    return Output(emotions, np.nan_to_num(values.astype(float)), matrix == PRESENT, answered)


def _with_scores(table: Table, column: str) -> Table:
    """A zero-shot pipeline lists every candidate in `labels`, and their `scores` beside them."""
    if "scores" not in table.columns or column == "scores":
        return table
    labels, scores = table.frame[column], table.frame["scores"]
    are_lists = labels.str.starts_with("[") & scores.str.contains(r"^\[\s*[-\d]")
    joined = '{"labels": ' + labels + ', "scores": ' + scores + "}"
    return table.with_columns(joined.zip_with(are_lists.fill_null(False), labels).alias(column))


def _decided(
    table: Table, found: dict[str, np.ndarray], threshold: float | None, task: DetectionTask
) -> Output:
    emotions = _shared(table, list(found), task)
    answered = np.isfinite(np.array(list(found.values()))).sum(axis=0) > 0
    scores = np.array([found[emotion] for emotion in emotions]).T
    is_known = ~np.isnan(scores)
    known = scores[is_known]
    filled = np.where(is_known, scores, known.min(initial=0))
    is_share = ((known >= 0) & (known <= 1)).all()
    if threshold is not None and threshold > 1 and is_share:
        raise UserError(f"{table.name} has scores from 0 to 1, so none reaches {threshold:g}.")
    present = scores >= (0.5 if threshold is None else threshold)
    if threshold is None and task.single_label and not np.isin(known, (0, 1)).all():
        # The best label may be one that the corpus lacks, or one that the file does not show.
        ranked = np.array([found[e] for e in [*emotions, *(found.keys() - set(emotions))]]).T
        top = top_label(np.nan_to_num(ranked, nan=-np.inf))[:, : len(emotions)] & is_known
        if emotions == task.emotions or task.members:
            return Output(emotions, filled, top, answered)
        present &= top
    if threshold is None and not is_share:
        raise UserError(
            f"{table.name} has scores outside 0 to 1. Say where present begins: --threshold."
        )
    return Output(emotions, filled, present, answered)


def _shared(table: Table, named: list[str], task: DetectionTask) -> tuple[str, ...]:
    if not (shared := tuple(emotion for emotion in task.emotions if emotion in named)):
        raise UserError(
            f"{table.name} predicts none of: {', '.join(task.emotions)}. "
            "Name its columns with --label-column or --label-columns."
        )
    return shared


def _numbers(table: Table, columns: dict[str, str], layout: Layout) -> dict[str, np.ndarray]:
    """NaN where there is no score. Of several columns for one emotion, the highest counts."""
    found: dict[str, np.ndarray] = {}
    for column, emotion in columns.items():
        cells = table.frame[column].str.strip_chars().str.replace(",", ".", literal=True)
        numbers = cells.str.strip_suffix("%").cast(pl.Float64, strict=False)
        values = numbers.to_numpy() / np.where(cells.str.ends_with("%").fill_null(False), 100, 1)
        is_coded = table.frame[column].is_in(list(layout.cell_values)).fill_null(False).to_numpy()
        if (words := ~np.isfinite(values) | is_coded).any():
            flags = read_flags(table.filter(pl.Series(words)), column, layout)
            values[words] = np.where(flags == NOT_ANNOTATED, np.nan, flags)
        found[emotion] = np.fmax(found.get(emotion, values), values)
    return found
