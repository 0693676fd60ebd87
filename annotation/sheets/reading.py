"""Reading the cells of a returned sheet: its answers, and who gave them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.corpus import DetectionTask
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
from ...corpora.columns import key_columns, row_numbers
from ...corpora.labels.annotation_tools import (
    LABEL_STUDIO_COLUMNS,
    adapt_tool_export,
    is_label_studio,
)
from ...corpora.labels.binary_cells import read_flags, user_meanings
from ...corpora.labels.gold import read_gold
from ...corpora.labels.named_cells import LabelNames
from ...corpora.readers import open_rows
from ...corpora.spec import CorpusSpec, Layout, SourceFile
from ...corpora.table import (
    USUAL_ANNOTATOR_NAMES,
    USUAL_ID_NAMES,
    USUAL_LABEL_NAMES,
    USUAL_TEXT_NAMES,
    Table,
    is_blank,
)
from ..request import MAX_SHEET_ROWS
from .blanks import check_all_rows_were_read, check_blanks_are_not_zeros
from .records import UNNAMED

_ROW_NUMBER = "row number"
_MAX_ROWS = 10 * MAX_SHEET_ROWS  # An export has a row for each annotator and text.


@dataclass(frozen=True)
class Answers:
    """The answers on a sheet, in the order of its rows."""

    flags: dict[str, np.ndarray]
    """For each emotion that the sheet has, each row's PRESENT, ABSENT or NOT_ANNOTATED."""
    unused_columns: list[str]
    """The columns that hold something, but are neither labels nor keys."""


def open_sheet(source: SourceFile, layout: Layout | None = None) -> Table:
    """Read a sheet, and give the id, text and annotator columns their usual names."""
    layout = layout or Layout()
    id_columns = [layout.id_column] if layout.id_column else USUAL_ID_NAMES
    table = open_rows(source, [*key_columns(layout), *id_columns], layout.named_columns()).table()
    id_column = layout.id_column
    if layout.row_numbers:
        table = table.with_columns(row_numbers(len(table.frame)).alias(_ROW_NUMBER))
        id_column = _ROW_NUMBER
    table = _rename_to_usual(table, layout.text_column, USUAL_TEXT_NAMES)
    table = _rename_to_usual(table, id_column, USUAL_ID_NAMES)
    table = _rename_to_usual(table, layout.annotator_column, USUAL_ANNOTATOR_NAMES)

    if not table.find(*USUAL_TEXT_NAMES, *USUAL_ID_NAMES):
        raise UserError(f"{table.name} has no column 'text' or 'id', so it is not a sheet.")
    if len(table.frame) > _MAX_ROWS:
        raise UserError(f"{table.name} is over the limit of {_MAX_ROWS:,} rows. Ingest it instead.")
    return table


def _rename_to_usual(table: Table, name: str | None, usual_names: Sequence[str]) -> Table:
    """Give the column that the user named the first usual name, and drop any that had one."""
    if not name:
        return table
    column = table.column(name)
    competing_columns = filter(None, map(table.find, usual_names))
    others = table.frame.drop([column, *competing_columns])
    return Table(table.name, others.beside(table.frame.renamed({usual_names[0]: column})))


def read_answers(
    table: Table, layout: Layout, task: DetectionTask, asked_emotions: Sequence[str]
) -> Answers:
    """Read a column for each emotion, or one column that lists each text's emotions.

    Args:
        table: The sheet, as `open_sheet` returns it.
        layout: What the user said about its columns and cells.
        task: The corpus's language and emotions.
        asked_emotions: The emotions of the draws that the sheet answers.
    """
    columns = _find_emotion_columns(table, layout, task, asked_emotions)
    are_columns_blank = all(is_blank(table.frame[column]).all() for column in columns)
    has_list_column = bool(table.find(*USUAL_LABEL_NAMES))
    uses_list_column = layout.label_column or (are_columns_blank and has_list_column)

    if columns and not uses_list_column:
        flags = _read_emotion_columns(table, columns, layout)
    elif uses_list_column or is_label_studio(table):
        emotions = layout.emotions or asked_emotions or task.emotions
        flags, columns = _read_list_column(table, layout, emotions, task)
    elif table.name.lower().endswith(".json") and set(table.columns) == {"id", "text"}:
        raise UserError(
            f"{table.name} holds only tasks. Add the project's export from Label Studio."
        )
    else:
        raise UserError(
            f"{table.name} has no column for an emotion. Name your own with {option('emotions')}, "
            f"or the column that lists them with {option('label_column')}."
        )
    if task.single_label and flags:
        _check_one_label_each(table, flags, task)
    return Answers(flags, _unused_columns(table, columns))


def _find_emotion_columns(
    table: Table, layout: Layout, task: DetectionTask, asked_emotions: Sequence[str]
) -> list[str]:
    """Return the label columns that the user named, or else all that are named for an emotion."""
    label_names = LabelNames(layout)
    emotions = {*asked_emotions, *task.emotions, *map(emotion_name, layout.emotions)}
    emotions |= (KNOWN_EMOTIONS | OTHER_EMOTIONS) - {NEUTRAL}
    named_columns = list(dict.fromkeys(map(table.column, layout.label_columns)))
    if not named_columns:
        return [column for column in table.columns if label_names.of(column) in emotions]
    for column in named_columns:
        if label_names.of(column) not in emotions:
            raise UserError(
                f"{table.name}: column '{column}' is no emotion. Say which it is with "
                f"{option('label_map', {'COLUMN': 'EMOTION'})}, "
                f"or name your own with {option('emotions')}."
            )
    return named_columns


def _read_emotion_columns(
    table: Table, columns: Sequence[str], layout: Layout
) -> dict[str, np.ndarray]:
    """Read each column's flags, and refuse blanks whose meaning is in doubt."""
    label_names = LabelNames(layout)
    flags = {}
    for column in columns:
        emotion = label_names.of(column)
        if emotion in flags:
            raise UserError(
                f"{table.name} has two columns for {emotion}. Give each annotator a sheet."
            )
        flags[emotion] = read_flags(table, column, layout, layout.present_from)

    matrix = np.array(list(flags.values())).T
    cell_meanings = user_meanings(layout)
    if is_label_studio(table):
        is_unannotated_task = is_blank(table.frame["annotation_id"]).to_numpy()
        matrix[is_unannotated_task] = NOT_ANNOTATED
    elif not layout.blanks and "" not in cell_meanings:
        check_blanks_are_not_zeros(table, matrix)
    elif cell_meanings.get("") == ABSENT:
        check_all_rows_were_read(table, columns)
    return dict(zip(flags, matrix.T, strict=True))


def _read_list_column(
    table: Table, layout: Layout, emotions: Sequence[str], task: DetectionTask
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Read a column that lists each text's emotions, as `ingest` would.

    Returns:
        The flags of each emotion, and the columns that they were read from.
    """
    overrides = {
        "name": "sheet",
        "language": task.language,
        "files": [table.name],
        "emotions": emotions,
        "labels": "multi",
        "keep_neutral": NEUTRAL in emotions,
        # `open_sheet` has given these columns their usual names.
        "text_column": None,
        "id_column": None,
        "annotator_column": None,
    }
    table, spec = adapt_tool_export(table, CorpusSpec.model_validate(dict(layout) | overrides))
    gold = read_gold(table, spec)
    return dict(zip(gold.emotions, gold.matrix.T, strict=True)), list(gold.columns)


def _check_one_label_each(table: Table, flags: dict[str, np.ndarray], task: DetectionTask) -> None:
    """Refuse an answered row of a single-label corpus, unless it is complete and has one 1."""
    matrix = np.array(list(flags.values())).T
    is_filled = matrix != NOT_ANNOTATED
    is_complete = is_filled.all(axis=1) & (set(flags) == set(task.emotions))
    has_one_label = (matrix == PRESENT).sum(axis=1) == 1
    is_invalid = is_filled.any(axis=1) & ~(is_complete & has_one_label)
    if is_invalid.any():
        problem = f"this corpus needs one 1, and 0 for the rest of {format_list(task.emotions)}."
        table.fail(pl.Series(is_invalid), problem)


def _unused_columns(table: Table, label_columns: Sequence[str]) -> list[str]:
    key_names = (USUAL_ID_NAMES, USUAL_TEXT_NAMES, USUAL_ANNOTATOR_NAMES)
    used = {*label_columns, *(table.find(*names) for names in key_names)}
    if is_label_studio(table):
        used |= LABEL_STUDIO_COLUMNS
    return [
        column or "(no name)"
        for column in table.columns
        if column not in used and not table.is_empty(column)
    ]


def read_annotators(table: Table, given_name: str | None) -> pl.Series:
    """Return each row's annotator: the given name, or else the one in the sheet, or else UNNAMED.

    Raises:
        UserError: A name is given for a sheet that names several annotators itself.
    """
    column = table.find(*USUAL_ANNOTATOR_NAMES)
    if column:
        names = table.frame[column].str.strip_chars().replace("", None)
        if not given_name:
            return names.fill_null(UNNAMED)
        if names.drop_nulls().n_unique() > 1:
            raise UserError(
                f"{table.name} names its annotators in column '{column}'. "
                f"Leave out {option('annotator')}."
            )
    return pl.Series([given_name or UNNAMED] * len(table.frame))


def build_votes(
    table: Table,
    row_text_ids: Sequence[int | None],
    row_annotators: pl.Series,
    flags: dict[str, np.ndarray],
) -> pl.DataFrame:
    """Return text_id, annotator, emotion and present for each filled cell, without duplicates.

    Raises:
        UserError: Two rows give different answers for the same text and annotator.
    """
    text_ids = pl.Series(row_text_ids, dtype=pl.Int64)
    rows = pl.DataFrame({"text_id": text_ids, "annotator": row_annotators}).with_row_index("row")
    by_emotion = []
    for emotion, column in flags.items():
        cells = rows.with_columns(emotion=pl.lit(emotion), present=pl.Series(column == PRESENT))
        is_filled = pl.Series(column != NOT_ANNOTATED)
        by_emotion.append(cells.filter(is_filled & pl.col("text_id").is_not_null()))
    votes = pl.concat(by_emotion)

    distinct_answers = pl.col("present").n_unique().over("text_id", "annotator", "emotion")
    conflicting_rows = votes.filter(distinct_answers > 1)["row"]
    if len(conflicting_rows):
        table.fail(
            rows["row"].is_in(conflicting_rows.implode()),
            "another row gives this text other labels. If they are two people's, name them in a "
            "column 'annotator'.",
        )
    return votes.drop("row").unique(maintain_order=True)
