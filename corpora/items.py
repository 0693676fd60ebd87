"""Which rows are about one text, and that text's id."""

import numpy as np
import polars as pl

from ..core.repeats import INDEX, are_first, has_repeats, numbers_within, varies_within
from ..workspace.progress import log
from .annotation_tools import is_label_studio
from .columns import check_unique, id_column, with_given_ids
from .spec import CorpusSpec
from .table import FILE, FILE_SPLIT, ITEM_ID, STEM, USUAL_ANNOTATOR_NAMES, Table, is_blank
from .texts import clean_texts

ANNOTATOR = "\0annotator"


def with_ids(
    table: Table, spec: CorpusSpec, text: str, are_exports: bool = False
) -> tuple[Table, list[str]]:
    """Adds ITEM_ID, and ANNOTATOR where rows are votes. Also gives the columns that it used.

    Raw exports without ids, such as a chat and its longer copy, share the rows with the same date,
    author and text.
    """
    column = id_column(table, spec)
    table = with_given_ids(table, column) if column else table
    who = _annotator_column(table, spec, ITEM_ID if column else text)
    if who:
        table = table.with_copy(ANNOTATOR, who).changed(ANNOTATOR, lambda by: by.str.strip_chars())
        table = _with_repeated_texts(table, text) if column else table
    is_dated = are_exports and not column and "date" in table.columns
    marks = [name for name in ("date", "author") if is_dated and name in table.columns]
    firsts = _first_rows(table, spec, text, bool(column), who, marks)
    table = _with_unique_ids(table, firsts, bool(who)) if column else _numbered(table, firsts)
    return table, [name for name in (column, who) if name]


def _annotator_column(table: Table, spec: CorpusSpec, item: str) -> str | None:
    if spec.each_file == "annotator":
        return STEM
    if spec.annotator_column:
        return table.key_column(spec.annotator_column)
    if spec.votes or spec.annotator_columns or not (usual := table.find(*USUAL_ANNOTATOR_NAMES)):
        return None
    rows = table.frame
    if not (
        has_repeats(rows, item) if is_label_studio(table) else varies_within(rows, item, usual)
    ):
        return None
    log.info("Reading a row for each annotator and text, by column '%s'", usual)
    return usual


def _with_repeated_texts(table: Table, text: str) -> Table:
    """A sheet may give a text on only the first of its rows."""
    texts = table.frame[text]
    rows = pl.DataFrame({"id": table.frame[ITEM_ID], "text": texts.set(is_blank(texts), None)})
    filled = pl.col("text").fill_null(pl.col("text").drop_nulls().first().over("id"))
    return table.with_columns(rows.select(filled).to_series().alias(text))


def _first_rows(
    table: Table, spec: CorpusSpec, text: str, has_ids: bool, who: str | None, marks: list[str]
) -> np.ndarray:
    """For each row, the first row that is about the same text."""
    by_emotion = spec.each_file == "emotion"
    may_overlap = (has_ids or marks) and len(table.first_cells(FILE, 2, True)) > 1
    if not who and not by_emotion and not may_overlap:
        return np.arange(len(table.frame), dtype=np.int32)
    keys = {"text": text, "split": FILE_SPLIT} | {name: name for name in marks}
    # Ids that never repeat number the votes, not the texts.
    if has_ids and (has_repeats(table.frame, ITEM_ID) if who else not by_emotion):
        keys["id"] = ITEM_ID
    rows = table.frame.select(**keys, file=FILE).changed("text", clean_texts)
    copy = pl.lit(0) if who else pl.int_range(pl.len()).over(*keys, "file")
    first = pl.col(INDEX).first().over(*keys, "copy")
    return numbers_within(rows, "id" if "id" in keys else "text", first, copy=copy)


def _numbered(table: Table, firsts: np.ndarray) -> Table:
    numbers = pl.Series(np.cumsum(are_first(firsts), dtype=np.int32)[firsts])
    ids = (numbers[span].cast(pl.String) for span in table.frame.spans())
    return Table(table.name, table.frame.with_chunks(ITEM_ID, ids))


def _with_unique_ids(table: Table, firsts: np.ndarray, are_votes: bool) -> Table:
    """Each row takes the id of its text's first row."""
    frame, is_first = table.frame, are_first(firsts)
    if has_repeats(frame.filter(is_first), ITEM_ID):
        _check_unique_in_each_file(table.filter(is_first), are_votes)
        log.info("The files reuse ids, so each id starts with its file's name")
        pairs = zip(frame.cells(STEM), frame.cells(ITEM_ID), strict=True)
        frame = frame.with_chunks(ITEM_ID, (stems + ":" + ids for stems, ids in pairs))
    if not is_first.all():
        ids = frame.select(ITEM_ID)
        frame = frame.with_chunks(ITEM_ID, (ids.take(firsts[s]).to_series() for s in ids.spans()))
    return Table(table.name, frame)


def _check_unique_in_each_file(items: Table, are_votes: bool) -> None:
    ids = items.frame.select(id=ITEM_ID, stem=STEM)
    shared = items.filter(numbers_within(ids, "id", pl.len().over("id", "stem")) > 1)
    if len(shared.frame):
        stem = shared.row(0)[STEM]
        own = shared.filter(shared.frame.each(STEM, lambda stems: stems == stem))
        votes = "If each row is one person's vote, name their column: --annotator-column. "
        check_unique(own, own.frame[ITEM_ID], "Their texts differ. " if are_votes else votes)
