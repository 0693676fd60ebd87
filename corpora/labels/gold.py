"""Reading a table's label columns into a matrix of present, absent and not annotated."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.errors import UserError
from ...core.labels import (
    ABSENT,
    KNOWN_EMOTIONS,
    NEUTRAL,
    NOT_ANNOTATED,
    OTHER_EMOTIONS,
    PRESENT,
    emotion_name,
)
from ...core.options import option
from ...core.wording import format_list
from ...workspace.progress import log
from ..spec import CorpusSpec, Layout
from ..table import Table
from .binary_cells import check_blanks, column_holds_flags, is_answer, parse_flag, read_flags
from .columns import emotion_columns, holds_labels, label_columns
from .named_cells import LabelColumn, LabelNames

FlagsByEmotion = dict[str, np.ndarray]
"""For each emotion, PRESENT, ABSENT or NOT_ANNOTATED for each row."""
_VALUE_COLUMN_NAMES = ("value", "present", "intensity", "valor", "presente", "intensidade")
_SAMPLED_VALUES = 100


@dataclass(frozen=True)
class Gold:
    """The gold labels of a table's rows."""

    emotions: tuple[str, ...]
    matrix: np.ndarray
    """Shape (rows, emotions), with the values PRESENT, ABSENT and NOT_ANNOTATED."""
    single_label: bool
    columns: list[str]
    """The table's columns that the labels were read from."""


def read_gold(table: Table, spec: CorpusSpec) -> Gold:
    """Read each row's labels, from one column that names them or a column for each emotion.

    Declared emotions come first, in their order, and the others follow alphabetically.
    """
    column, binary_columns = label_columns(table, spec)
    if column:
        if not spec.label_column:
            log.info("Reading labels from column '%s'", column)
        flags = _read_label_column(table, column, spec)
        if not spec.label_column:
            _check_no_value_column(table, column)
            _check_emotion_columns_agree(table, column, flags, spec)
    elif spec.label_columns and binary_columns and _names_labels(table, binary_columns[0], spec):
        flags = _read_label_lists(table, binary_columns, spec)
    else:
        flags = _read_binary_columns(table, binary_columns, spec)

    single_label = _is_single_label(table, flags, spec)
    if not single_label and not spec.keep_neutral:
        flags.pop(NEUTRAL, None)
    declared = [emotion for emotion in LabelNames(spec).declared if emotion in flags]
    emotions = (*declared, *sorted(flags.keys() - set(declared)))
    matrix = np.empty((len(table.frame), len(emotions)), np.int8)
    for index, emotion in enumerate(emotions):
        matrix[:, index] = flags.pop(emotion)  # Frees each column once it is copied.
    return Gold(emotions, matrix, single_label, columns=[column] if column else binary_columns)


def is_one_emotion(table: Table, column: str, layout: Layout) -> bool:
    """Return whether a label column says yes or no to the one emotion that the user declared."""
    names = LabelNames(layout)
    numbers_are_labels = names.count_numbered_labels() or "1" in names.mapped
    return (
        len(names.declared) == 1
        and not numbers_are_labels
        and column_holds_flags(table, column, layout, or_numbers=True)
    )


def _names_labels(table: Table, column: str, spec: CorpusSpec) -> bool:
    """Return whether a column's cells are names of labels, rather than flags or numbers."""
    if not holds_labels(table, column, LabelNames(spec)):
        return False
    return not column_holds_flags(table, column, spec, or_numbers=True)


def _read_label_column(table: Table, column: str, spec: CorpusSpec) -> FlagsByEmotion:
    if is_one_emotion(table, column, spec):
        return {emotion_name(spec.emotions[0]): _read_checked_flags(table, column, spec)}
    labels = LabelColumn(table, column, spec)
    if not labels.has_values:
        return labels.flags()
    wide = labels.to_wide_table()
    return _read_binary_columns(wide, wide.columns, spec.model_copy(update={"combine": "any"}))


def _read_label_lists(table: Table, columns: list[str], spec: CorpusSpec) -> FlagsByEmotion:
    """Read several columns that each name a label, such as emotion_1 and emotion_2, as one list."""
    name = format_list(columns)
    if not spec.combine:
        raise UserError(
            f"{table.name}: the columns {name} name labels. "
            f"If a text has them all, add {option('combine', 'any')}. "
            f"If they are votes, pass them as {option('annotator_columns')}."
        )

    def answers(cells: pl.Series) -> pl.Series:
        missing = [cell for cell in cells.drop_nulls().unique() if not is_answer(cell, {})]
        return cells.replace(dict.fromkeys(missing))

    lists = (
        pl.select(pl.concat_str(map(answers, chunk), separator="|", ignore_nulls=True)).to_series()
        for chunk in table.frame.select(*columns).chunks()
    )
    return _read_label_column(Table(table.name, table.frame.with_chunks(name, lists)), name, spec)


def _read_checked_flags(table: Table, column: str, spec: CorpusSpec) -> np.ndarray:
    flags = read_flags(table, column, spec, spec.present_from)
    check_blanks(table, column, flags, spec)
    return flags


def _read_binary_columns(table: Table, columns: list[str], spec: CorpusSpec) -> FlagsByEmotion:
    """Read a column for each emotion.

    Where several map to one emotion, it is present if any says so, and absent if all say so.
    """
    names = LabelNames(spec)
    columns_by_emotion: dict[str, list[str]] = {}
    for column in columns:
        columns_by_emotion.setdefault(names.of(column), []).append(column)
    result = {}
    for emotion, sources in columns_by_emotion.items():
        if len(sources) > 1 and not spec.combine:
            _check_are_distinct_emotions(table, sources, emotion)
        flags = np.array([_read_checked_flags(table, column, spec) for column in sources])
        result[emotion] = np.where((flags == PRESENT).any(axis=0), PRESENT, flags.min(axis=0))
    return result


def _check_are_distinct_emotions(table: Table, columns: list[str], emotion: str) -> None:
    """Refuse to merge columns that may be annotators, rather than finer kinds of the emotion."""
    kinds = set(map(emotion_name, columns))
    if len(kinds) < len(columns) or not kinds <= KNOWN_EMOTIONS | OTHER_EMOTIONS:
        raise UserError(
            f"{table.name}: the columns {format_list(columns)} all stand for {emotion}.\n"
            f"For the majority of annotators, pass {option('annotator_columns', columns)} "
            f"{option('emotions', [emotion])} instead. "
            f"If any one of them is enough, pass {option('combine', 'any')}."
        )


def _check_no_value_column(table: Table, label_column: str) -> None:
    """Refuse a guessed label column if a column such as `value` may negate its labels."""
    value_column = table.find(*_VALUE_COLUMN_NAMES)
    if not value_column:
        return
    values = table.first_cells(value_column, _SAMPLED_VALUES, distinct=True)
    if any(parse_flag(cell, {}) == ABSENT for cell in values):
        raise UserError(
            f"{table.name}: a 0 in column '{value_column}' may deny the label in '{label_column}'. "
            f"Remove those rows, or pass {option('label_column', label_column)} if the labels hold."
        )


def _check_emotion_columns_agree(
    table: Table, label_column: str, flags: FlagsByEmotion, spec: CorpusSpec
) -> None:
    """Refuse a guessed label column if the file also has 0/1 columns that contradict it."""
    names = LabelNames(spec)
    for column in emotion_columns(table, spec):
        if column == label_column or not column_holds_flags(table, column, spec):
            continue
        is_flagged = read_flags(table, column, spec) == PRESENT
        is_listed = flags.get(names.of(column), np.array(ABSENT)) == PRESENT
        if (is_flagged != is_listed).any():
            raise UserError(
                f"{table.name}: the columns '{label_column}' and '{column}' give different labels. "
                f"Choose: {option('label_column')} or {option('label_columns')}."
            )


def _is_single_label(table: Table, flags: FlagsByEmotion, layout: Layout) -> bool:
    """Return whether every annotated row has exactly one label, and check it if it is required."""
    if not flags or layout.labels == "multi":
        return False
    present = np.zeros(len(table.frame), np.int32)
    annotated = np.zeros(len(table.frame), np.int32)
    for column in flags.values():
        present += column == PRESENT
        annotated += column != NOT_ANNOTATED
    has_one_label = (present == 1) & (annotated == len(flags))
    is_exception = (annotated > 0) & ~has_one_label
    if layout.labels == "single" and is_exception.any():
        table.fail(is_exception, "a single-label corpus needs exactly one label for each text.")
    if layout.labels == "single" and len(flags) < 2:
        raise UserError(f"{table.name}: a single-label corpus needs at least two labels.")
    return len(flags) > 1 and bool(has_one_label.any()) and not is_exception.any()
