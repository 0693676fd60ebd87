"""From label cells to a matrix of present, absent and not annotated."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.labels import (
    ABSENT,
    KNOWN,
    NEUTRAL,
    NOT_ANNOTATED,
    OTHER_EMOTIONS,
    PRESENT,
    emotion_name,
)
from ..core.wording import format_list
from ..workspace.progress import log
from .flags import check_blanks, column_holds_flags, flag_of, is_answer, read_flags
from .label_cells import LabelColumn, LabelNames
from .label_columns import emotion_columns, holds_labels, label_columns
from .spec import CorpusSpec, Layout
from .table import Table

Flags = dict[str, np.ndarray]
_VALUE_NAMES = ("value", "present", "intensity", "valor", "presente", "intensidade")


@dataclass(frozen=True)
class Gold:
    emotions: tuple[str, ...]
    matrix: np.ndarray
    single_label: bool
    columns: list[str]


def read_gold(table: Table, spec: CorpusSpec) -> Gold:
    """The labels of each row."""
    named, each = label_columns(table, spec)
    used = [named] if named else each
    if named and not spec.label_column:
        log.info("Reading labels from column '%s'", named)
    if (
        spec.label_columns
        and holds_labels(table, each[0], LabelNames(spec))
        and not column_holds_flags(table, each[0], spec, True)
    ):
        table, named = _united(table, each, spec), format_list(each)
    found = _from_cells(table, named, spec) if named else _from_columns(table, each, spec)
    if named and not spec.label_column and not spec.label_columns:
        _check_one_reading(table, named, found, spec)
    single_label = _is_single_label(table, found, spec)
    if not single_label and not spec.keep_neutral:
        found.pop(NEUTRAL, None)
    emotions = tuple(name for name in LabelNames(spec).declared if name in found)
    emotions += tuple(sorted(found.keys() - set(emotions)))
    matrix = np.empty((len(table.frame), len(emotions)), np.int8)
    for at, name in enumerate(emotions):
        matrix[:, at] = found.pop(name)
    return Gold(emotions, matrix, single_label, used)


def is_one_emotion(table: Table, column: str, layout: Layout) -> bool:
    """Whether a label column says yes or no to the one emotion that the user has declared."""
    names = LabelNames(layout)
    is_numbered = names.places() or "1" in names.mapped
    return (
        len(names.declared) == 1
        and not is_numbered
        and column_holds_flags(table, column, layout, True)
    )


def _from_cells(table: Table, column: str, spec: CorpusSpec) -> Flags:
    if is_one_emotion(table, column, spec):
        return {emotion_name(spec.emotions[0]): _checked_flags(table, column, spec)}
    cells = LabelColumn(table, column, spec)
    if not cells.has_values:
        return cells.flags()
    spread = cells.spread()
    return _from_columns(spread, spread.columns, spec.model_copy(update={"combine": "any"}))


def _united(table: Table, columns: list[str], spec: CorpusSpec) -> Table:
    """Columns that each name a label, as one list."""
    if not spec.combine:
        raise UserError(
            f"{table.name}: the columns {format_list(columns)} name labels. If a text has them all, add "
            "--combine any. If they are votes, pass them as --annotator-columns."
        )

    def answers(cells: pl.Series) -> pl.Series:
        empty = [cell for cell in cells.drop_nulls().unique() if not is_answer(cell, {})]
        return cells.replace(dict.fromkeys(empty))

    lists = (
        pl.select(pl.concat_str(map(answers, chunk), separator="|", ignore_nulls=True)).to_series()
        for chunk in table.frame.select(*columns).chunks()
    )
    return Table(table.name, table.frame.with_chunks(format_list(columns), lists))


def _checked_flags(table: Table, column: str, spec: CorpusSpec) -> np.ndarray:
    flags = read_flags(table, column, spec, spec.present_from)
    check_blanks(table, column, flags, spec)
    return flags


def _from_columns(table: Table, columns: list[str], spec: CorpusSpec) -> Flags:
    names, sources, found = LabelNames(spec), {}, {}
    for column in columns:
        sources.setdefault(names.of(column), []).append(column)
    for emotion, own in sources.items():
        kinds = set(map(emotion_name, own))
        are_kinds_of_it = len(kinds) == len(own) and kinds <= KNOWN | OTHER_EMOTIONS
        if len(own) > 1 and not are_kinds_of_it and not spec.combine:
            raise UserError(
                f"{table.name}: the columns {format_list(own)} all stand for {emotion}.\nFor the majority "
                f"of annotators, pass --annotator-columns {','.join(own)} --emotions {emotion} "
                "instead. If any one of them is enough, pass --combine any."
            )
        flags = np.array([_checked_flags(table, column, spec) for column in own])
        found[emotion] = np.where((flags == PRESENT).any(axis=0), PRESENT, flags.min(axis=0))
    return found


def _check_one_reading(table: Table, named: str, found: Flags, spec: CorpusSpec) -> None:
    """A file may have a label column and a column for each emotion. They must then agree."""
    if (values := table.find(*_VALUE_NAMES)) and any(
        flag_of(cell, {}) == ABSENT for cell in table.first_cells(values, 100, distinct=True)
    ):
        raise UserError(
            f"{table.name}: a 0 in column '{values}' may deny the label in '{named}'. Remove those "
            f"rows, or pass --label-column {named} if the labels hold."
        )
    names = LabelNames(spec)
    for column in emotion_columns(table, spec):
        if column != named and column_holds_flags(table, column, spec):
            flags = read_flags(table, column, spec)
            listed_flags = found.get(names.of(column), np.array(ABSENT))
            if ((flags == PRESENT) != (listed_flags == PRESENT)).any():
                raise UserError(
                    f"{table.name}: the columns '{named}' and '{column}' give different labels. "
                    "Choose: --label-column or --label-columns."
                )


def _is_single_label(table: Table, found: Flags, layout: Layout) -> bool:
    if not found or layout.labels == "multi":
        return False
    present, annotated = np.zeros((2, len(table.frame)), np.int32)
    for flags in found.values():
        present += flags == PRESENT
        annotated += flags != NOT_ANNOTATED
    exactly_one = (present == 1) & (annotated == len(found))
    other = (annotated > 0) & ~exactly_one
    if layout.labels == "single" and other.any():
        table.fail(other, "a single-label corpus needs exactly one label for each text.")
    if layout.labels == "single" and len(found) < 2:
        raise UserError(f"{table.name}: a single-label corpus needs at least two labels.")
    return len(found) > 1 and bool(exactly_one.any()) and not other.any()
