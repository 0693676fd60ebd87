"""An outside system's labels or scores, matched to a corpus's items."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.corpus import NOT_ANNOTATED, PRESENT, Task
from ..core.corpus_spec import Layout
from ..core.detections import Detections, top_label
from ..core.errors import UserError
from ..core.labels import KNOWN, emotion_name
from ..core.progress import log
from ..core.spreadsheets import inert
from .columns import USUAL_TEXT_NAMES, clean_texts, id_column, item_ids
from .gold import LabelNames, cell_flags, label_columns, listed_labels
from .table import Table

LABELS_COLUMN, STATUS_COLUMN, SCORE_PREFIX = "predicted_labels", "prediction_status", "score_"
_USUAL_NAMES = (LABELS_COLUMN, "predicted", "prediction", "predictions", "previsão", "predição")


@dataclass(frozen=True)
class Imported:
    emotions: tuple[str, ...]
    detections: Detections
    """A row for each of the corpus's scored items."""


def match_predictions(
    table: Table, layout: Layout, threshold: float | None, task: Task, items: pl.DataFrame
) -> Imported:
    """`items` has item_id, text and scored, for the whole corpus."""
    # On a grouped corpus, a file may name the groups or the emotions in them.
    members = [emotion for group in task.members.values() for emotion in group]
    either = replace(task, emotions=tuple(dict.fromkeys([*task.emotions, *members])))
    emotions, scores, predicted = _read_output(table, layout, threshold, either)
    rows = _matching_rows(table, layout, items)
    missing = (rows < 0) | np.isnan(scores[rows]).all(axis=1)
    if missing.all():
        raise UserError(
            f"No row of {table.name} gives a prediction for a scored text, by id or text."
        )
    if missing.any():
        log.warning(
            "%d of %d texts have no prediction and count as no emotion", missing.sum(), len(rows)
        )
    status = np.where(missing, "missing", "ok").tolist()
    found = Detections(np.nan_to_num(scores[rows]), predicted[rows] & ~missing[:, None], status)
    if sources := task.sources(emotions):
        return Imported(tuple(sources), found.grouped(emotions, sources))
    return Imported(emotions, found)


def _read_output(
    table: Table, layout: Layout, threshold: float | None, task: Task
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """The emotions, the scores (NaN where there are none) and the labels, for each row."""
    lenient = layout.model_copy(
        update={"emotions": layout.emotions or (*task.emotions, *sorted(KNOWN))}
    )
    names = LabelNames(lenient)
    scored = {
        names.of(c.removeprefix(SCORE_PREFIX)): c
        for c in table.columns
        if c.startswith(SCORE_PREFIX)
    }
    listed, each = label_columns(table, lenient)
    if not layout.label_column and not layout.label_columns:
        if own := table.find(*_USUAL_NAMES):
            listed, each = own, []
        elif scored:
            listed, each = None, list(scored.values())
    if listed:
        log.info("Reading predicted labels from column '%s'", listed)
        found = listed_labels(table, listed, names)
        if listed != LABELS_COLUMN:
            scored = {}
        emotions = _shared(
            table, list(scored) or (names.declared if layout.emotions else task.emotions), task
        )
        flags = np.array([found[emotion] for emotion in emotions]).T
        if scored:
            return (
                emotions,
                _numbers(table, [scored[e] for e in emotions], layout),
                flags == PRESENT,
            )
        return emotions, np.where(flags == NOT_ANNOTATED, np.nan, flags), flags == PRESENT
    columns = {names.of(column.removeprefix(SCORE_PREFIX)): column for column in each}
    emotions = _shared(table, list(columns), task)
    log.info("Reading predictions from the columns %s", ", ".join(columns[e] for e in emotions))
    scores = _numbers(table, [columns[emotion] for emotion in emotions], layout)
    known = scores[~np.isnan(scores)]
    if threshold is None and task.single_label and not np.isin(known, (0, 1)).all():
        return emotions, scores, top_label(np.nan_to_num(scores, nan=-np.inf))
    if threshold is None and ((known < 0) | (known > 1)).any():
        raise UserError(
            f"{table.name} has scores outside 0 to 1. Say where present begins: --threshold."
        )
    return emotions, scores, scores >= (0.5 if threshold is None else threshold)


def _shared(table: Table, named: list[str] | tuple[str, ...], task: Task) -> tuple[str, ...]:
    if not (shared := tuple(e for e in task.emotions if e in map(emotion_name, named))):
        raise UserError(
            f"{table.name} predicts none of: {', '.join(task.emotions)}. "
            "Name its columns with --label-column or --label-columns."
        )
    return shared


def _numbers(table: Table, columns: list[str], layout: Layout) -> np.ndarray:
    matrix = []
    for column in columns:
        cells = table.frame[column].str.strip_chars().str.replace(",", ".", literal=True)
        numbers = cells.str.strip_suffix("%").cast(pl.Float64, strict=False)
        values = numbers.to_numpy() / np.where(cells.str.ends_with("%").fill_null(False), 100, 1)
        if (words := ~np.isfinite(values)).any():
            flags = cell_flags(table.filter(pl.Series(words)), column, layout)
            values[words] = np.where(flags == NOT_ANNOTATED, np.nan, flags)
        matrix.append(values)
    return np.array(matrix).T


def _matching_rows(table: Table, layout: Layout, items: pl.DataFrame) -> np.ndarray:
    """For each scored item, the row that is about it, or -1."""
    text_name = (
        table.column(layout.text_column) if layout.text_column else table.find(*USUAL_TEXT_NAMES)
    )
    has_ids = id_column(table, layout) is not None
    if not has_ids and not text_name:
        raise UserError(
            f"{table.name} needs ids or texts to match by: --id-column or --text-column."
        )
    nothing = [None] * len(table.frame)
    ids = item_ids(table, layout)[1].to_list() if has_ids else nothing
    texts = clean_texts(table.frame[text_name]).to_list() if text_name else nothing
    text_of: dict[str | None, str] = dict(items.select("item_id", "text").rows())
    # Our own CSV output puts an apostrophe before a text that looks like a formula.
    known = {inert(text): text for text in text_of.values()} | {t: t for t in text_of.values()}

    by_id, by_text, strangers = {}, {}, 0
    for row, (item_id, spelled) in enumerate(zip(ids, texts, strict=True)):
        text = known.get(spelled or "")
        # An id counts unless the row's text is plainly another item's: it is then a different numbering.
        if item_id in text_of and text in (None, text_of[item_id]):
            by_id[item_id] = row
        elif text is not None:
            by_text.setdefault(text, []).append(row)
        else:
            strangers += 1
    if strangers:
        log.warning("%d rows of %s match no text of the corpus", strangers, table.name)
    rows = []
    for item_id, text in items.filter("scored").select("item_id", "text").iter_rows():
        if item_id in by_id:
            rows.append(by_id[item_id])
        else:
            candidates = by_text.get(text, [-1])
            rows.append(candidates.pop(0) if len(candidates) > 1 else candidates[0])
    return np.array(rows)
