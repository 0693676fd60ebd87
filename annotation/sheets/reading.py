"""The answers on a sheet that came back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.corpus import DetectionTask
from ...core.errors import UserError
from ...core.labels import (
    ABSENT,
    KNOWN,
    NEUTRAL,
    NOT_ANNOTATED,
    OTHER_EMOTIONS,
    PRESENT,
    emotion_name,
)
from ...core.wording import format_list
from ...corpora.annotation_tools import LABEL_STUDIO_COLUMNS, adapt, is_label_studio
from ...corpora.columns import key_columns, row_numbers
from ...corpora.flags import own_meanings, read_flags
from ...corpora.gold import read_gold
from ...corpora.label_cells import LabelNames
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
from .records import UNNAMED

_LEAST_PASSED_OVER, _NOT_BY_CHANCE = 3, 0.01
_ROW_NUMBER = "row number"
_MOST_ROWS = 10 * MAX_SHEET_ROWS  # An export has a row for each annotator and text.


@dataclass(frozen=True)
class Answers:
    flags: dict[str, np.ndarray]
    """For each emotion that the sheet has, each row's PRESENT, ABSENT or NOT_ANNOTATED."""
    unused_columns: list[str]
    """Those that hold something, and are neither labels nor keys."""


def open_sheet(source: SourceFile, layout: Layout | None = None) -> Table:
    """Reads a sheet, with the columns that the user named under their usual names."""
    layout = layout or Layout()
    keys = [*key_columns(layout), *([layout.id_column] if layout.id_column else USUAL_ID_NAMES)]
    table = open_rows(source, keys, layout.named_columns()).table()
    if layout.row_numbers:
        table = table.with_columns(row_numbers(len(table.frame)).alias(_ROW_NUMBER))
    for named, usual in (
        (layout.text_column, USUAL_TEXT_NAMES),
        (_ROW_NUMBER if layout.row_numbers else layout.id_column, USUAL_ID_NAMES),
        (layout.annotator_column, USUAL_ANNOTATOR_NAMES),
    ):
        if named:
            column = table.column(named)
            rest = table.frame.drop([column, *filter(None, map(table.find, usual))])
            table = Table(table.name, rest.beside(table.frame.renamed({usual[0]: column})))
    if not table.find(*USUAL_TEXT_NAMES, *USUAL_ID_NAMES):
        raise UserError(f"{table.name} has no column 'text' or 'id', so it is not a sheet.")
    if len(table.frame) > _MOST_ROWS:
        raise UserError(
            f"{table.name} is over the limit of {_MOST_ROWS:,} rows. Ingest it instead."
        )
    return table


def read_answers(
    table: Table, layout: Layout, task: DetectionTask, asked: Sequence[str]
) -> Answers:
    """Reads a column for each emotion, or one column that lists each text's emotions."""
    names, own = LabelNames(layout), {*asked, *task.emotions, *map(emotion_name, layout.emotions)}
    emotions = own | (KNOWN | OTHER_EMOTIONS) - {NEUTRAL}
    named = list(dict.fromkeys(map(table.column, layout.label_columns)))
    columns = named or [column for column in table.columns if names.of(column) in emotions]
    if strangers := [column for column in named if names.of(column) not in emotions]:
        raise UserError(
            f"{table.name}: column '{strangers[0]}' is no emotion. Say which it is with "
            "--map COLUMN=EMOTION, or name your own with --emotions."
        )
    is_unused = all(is_blank(table.frame[column]).all() for column in columns)
    if columns and not layout.label_column and not (is_unused and table.find(*USUAL_LABEL_NAMES)):
        answers = _from_columns(table, columns, layout)
    elif layout.label_column or table.find(*USUAL_LABEL_NAMES) or is_label_studio(table):
        answers, columns = _from_lists(
            table, layout, layout.emotions or asked or task.emotions, task
        )
    elif table.name.lower().endswith(".json") and {*table.columns} == {"id", "text"}:
        raise UserError(
            f"{table.name} holds only tasks. Add the project's export from Label Studio."
        )
    else:
        raise UserError(
            f"{table.name} has no column for an emotion. Name your own with --emotions, or the "
            "column that lists them with --label-column."
        )
    if task.single_label and answers:
        matrix = np.array(list(answers.values())).T
        is_whole = (matrix != NOT_ANNOTATED).all(axis=1) & ({*answers} == {*task.emotions})
        wrong = (matrix != NOT_ANNOTATED).any(axis=1) & ~(
            is_whole & ((matrix == PRESENT).sum(1) == 1)
        )
        if wrong.any():
            problem = (
                f"this corpus needs one 1, and 0 for the rest of {format_list(task.emotions)}."
            )
            table.fail(pl.Series(wrong), problem)
    keys = (USUAL_ID_NAMES, USUAL_TEXT_NAMES, USUAL_ANNOTATOR_NAMES)
    used = {*columns, *(table.find(*each) for each in keys)}
    used |= LABEL_STUDIO_COLUMNS if is_label_studio(table) else set()
    unused = [c or "(no name)" for c in table.columns if c not in used and not table.is_empty(c)]
    return Answers(answers, unused)


def _from_columns(table: Table, columns: list[str], layout: Layout) -> dict[str, np.ndarray]:
    names, answers = LabelNames(layout), {}
    for column in columns:
        if names.of(column) in answers:
            raise UserError(
                f"{table.name} has two columns for {names.of(column)}. Give each annotator a sheet."
            )
        answers[names.of(column)] = read_flags(table, column, layout, layout.present_from)
    matrix = np.array(list(answers.values())).T
    if is_label_studio(table):
        matrix[is_blank(table.frame["annotation_id"]).to_numpy()] = NOT_ANNOTATED
    elif not layout.blanks and "" not in own_meanings(layout):
        _check_blanks_are_no_zeros(table, matrix)
    elif own_meanings(layout).get("") == ABSENT:
        _check_all_were_read(table, columns)
    return dict(zip(answers, matrix.T, strict=True))


def _check_blanks_are_no_zeros(table: Table, matrix: np.ndarray) -> None:
    """People leave out the 0s beside a 1, those of a whole column, or the rows without an emotion."""
    matrix = matrix[:, (matrix != NOT_ANNOTATED).any(axis=0)]
    blank, one, zero = (matrix == each for each in (NOT_ANNOTATED, PRESENT, ABSENT))
    is_done, has_blank, has_zero = ~blank.all(axis=1), blank.any(axis=1), zero.any(axis=1)
    ticked, passed_over = (
        is_done & has_blank & ~has_zero,
        ~is_done & _up_to_the_last(is_done),
    )
    suspects = [
        ticked & (ticked.sum() > (has_blank & has_zero).sum()),
        blank[:, ~zero.any(axis=0)].any(axis=1) & (is_done | ~zero.any()),
        passed_over & one.any(axis=1)[is_done].all() & (passed_over.sum() >= _LEAST_PASSED_OVER),
    ]
    if (rows := np.any(suspects, axis=0)).any():
        table.fail(
            pl.Series(rows),
            "its blanks may stand for 0s.\nSay what a blank means: --blanks absent if every row "
            "was read, or --blanks unannotated.",
        )


def _check_all_were_read(table: Table, columns: list[str]) -> None:
    """Rows that nobody got to must not pass for texts without an emotion."""
    is_empty = np.all([is_blank(table.frame[column]) for column in columns], axis=0)
    gap = np.cumsum(~is_empty)
    longest = is_empty & (gap == np.bincount(gap, is_empty).argmax())
    usual = (is_empty[~longest].sum() + 1) / ((~longest).sum() + 2)
    if usual ** longest.sum() * (gap[-1] + 1) < _NOT_BY_CHANCE or is_empty.all():
        table.fail(
            pl.Series(longest),
            "so many empty rows in a row look as if nobody got to them.\n"
            "Remove the rows that were not read, and write 0s in those that were.",
        )


def _up_to_the_last(rows: np.ndarray) -> np.ndarray:
    return np.cumsum(rows[::-1])[::-1] > 0


def _from_lists(
    table: Table, layout: Layout, emotions: Sequence[str], task: DetectionTask
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Reads one column that names each text's emotions. Also returns the columns that it used."""
    fields = {"emotions": emotions, "labels": "multi", "keep_neutral": NEUTRAL in emotions}
    about = {"name": "sheet", "language": task.language, "files": [table.name]}
    fields |= dict.fromkeys(("text_column", "id_column", "annotator_column"))  # See `open_sheet`.
    table, spec = adapt(table, CorpusSpec.model_validate(dict(layout) | fields | about))
    gold = read_gold(table, spec)
    return dict(zip(gold.emotions, gold.matrix.T, strict=True)), list(gold.columns)


def annotators_of(table: Table, given: str | None) -> pl.Series:
    """A column may say who answered each row."""
    column = table.find(*USUAL_ANNOTATOR_NAMES)
    named = table.frame[column].str.strip_chars().replace("", None) if column else None
    if named is None or (given and named.drop_nulls().n_unique() <= 1):
        return pl.Series([given or UNNAMED] * len(table.frame))
    if given:
        raise UserError(
            f"{table.name} names its annotators in column '{column}'. Leave out --annotator."
        )
    return named.fill_null(UNNAMED)


def votes_of(
    table: Table,
    text_ids: Sequence[int | None],
    annotators: pl.Series,
    answers: dict[str, np.ndarray],
) -> pl.DataFrame:
    """text_id, annotator, emotion and present, each once."""
    rows = pl.DataFrame({"text_id": pl.Series(text_ids, dtype=pl.Int64), "annotator": annotators})
    votes = pl.concat(
        rows.with_row_index("row")
        .with_columns(emotion=pl.lit(emotion), present=pl.Series(flags == PRESENT))
        .filter(pl.Series(flags != NOT_ANNOTATED) & pl.col("text_id").is_not_null())
        for emotion, flags in answers.items()
    )
    torn = votes.filter(pl.col("present").n_unique().over("text_id", "annotator", "emotion") > 1)
    if len(torn):
        table.fail(
            pl.int_range(len(rows), eager=True).is_in(torn["row"].cast(pl.Int64).implode()),
            "another row gives this text other labels. If they are two people's, name them in a "
            "column 'annotator'.",
        )
    return votes.drop("row").unique(maintain_order=True)
