"""Deciding which rows are about the same item, and giving each item its id.

An item has several rows if they are annotators' votes, if each emotion has its own file, or if
files overlap.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.equal_rows import (
    are_repeated,
    first_rows,
    has_repeats,
    is_first_of_group,
    occurrence_numbers,
    varies_within,
)
from ...core.options import option
from ...workspace.progress import log
from ..columns import check_unique, id_column, with_given_ids
from ..labels.annotation_tools import is_label_studio
from ..spec import CorpusSpec
from ..table import (
    ANNOTATOR,
    FILE,
    FILE_SPLIT,
    ITEM_ID,
    STEM,
    USUAL_ANNOTATOR_NAMES,
    Table,
    is_blank,
)
from ..texts import clean_texts


@dataclass(frozen=True)
class IdScheme:
    """How a table's items got their ids."""

    id_column: str | None
    annotator_column: str | None
    are_prefixed: bool
    """Whether each id starts with its file's name."""
    matches_by_content: bool
    """Whether rows of two files are one item if they have the same date, author and text."""


def assign_item_ids(
    table: Table,
    spec: CorpusSpec,
    text: str,
    are_platform_exports: bool = False,
    earlier_rows: int = 0,
) -> tuple[Table, IdScheme]:
    """Add the column ITEM_ID, and ANNOTATOR where the rows are votes.

    Args:
        table: The rows of all files.
        spec: The corpus's spec.
        text: The column of texts.
        are_platform_exports: Whether all files are platforms' raw exports. If those lack ids, as a
            chat and its longer copy do, rows with the same date, author and text are one item.
        earlier_rows: How many rows were numbered before those of this table.
    """
    ids = id_column(table, spec)
    if ids:
        table = with_given_ids(table, ids)
    annotator = _find_annotator_column(table, spec, item_key=ITEM_ID if ids else text)
    if annotator:
        table = table.with_copy(ANNOTATOR, annotator)
        table = table.transform(ANNOTATOR, lambda names: names.str.strip_chars())
        if ids:
            table = _fill_blank_texts(table, text)
    export_keys = []
    if are_platform_exports and not ids and "date" in table.columns:
        export_keys = [name for name in ("date", "author") if name in table.columns]
    are_votes = bool(annotator)
    firsts = _first_rows_of_items(
        table, spec, text, has_ids=bool(ids), are_votes=are_votes, export_keys=export_keys
    )
    are_prefixed = bool(ids) and has_repeats(table.frame.filter(is_first_of_group(firsts)), ITEM_ID)
    if are_prefixed:
        table = _prefix_ids(table, firsts, are_votes)
    table = _share_ids(table, firsts) if ids else _number_items(table, firsts, earlier_rows)
    return table, IdScheme(ids, annotator, are_prefixed, matches_by_content=bool(export_keys))


def _find_annotator_column(table: Table, spec: CorpusSpec, item_key: str) -> str | None:
    """Return the column that names each row's annotator, or None if the rows are not votes."""
    if spec.each_file == "annotator":
        return STEM
    if spec.annotator_column:
        return table.key_column(spec.annotator_column)
    column = table.find(*USUAL_ANNOTATOR_NAMES)
    if spec.votes or spec.annotator_columns or not column:
        return None
    if is_label_studio(table):
        are_votes = has_repeats(table.frame, item_key)
    else:
        are_votes = varies_within(table.frame, item_key, column)
    if not are_votes:
        return None
    log.info("Reading a row for each annotator and text, by column '%s'", column)
    return column


def _fill_blank_texts(table: Table, text: str) -> Table:
    """Copy each id's text to its other rows, since a sheet may give it only on the first."""
    texts = table.frame[text]
    rows = pl.DataFrame({"id": table.frame[ITEM_ID], "text": texts.set(is_blank(texts), None)})
    filled = pl.col("text").fill_null(pl.col("text").drop_nulls().first().over("id"))
    return table.with_columns(rows.select(filled).to_series().alias(text))


def _first_rows_of_items(
    table: Table,
    spec: CorpusSpec,
    text: str,
    *,
    has_ids: bool,
    are_votes: bool,
    export_keys: list[str],
) -> np.ndarray:
    """Return, for each row, the index of the first row that is about the same item."""
    by_emotion = spec.each_file == "emotion"
    may_overlap = (has_ids or export_keys) and len(table.first_cells(FILE, 2, distinct=True)) > 1
    if not are_votes and not by_emotion and not may_overlap:
        return np.arange(len(table.frame), dtype=np.int32)
    keys = {"text": text, "split": FILE_SPLIT} | {name: name for name in export_keys}
    if has_ids:
        # Among votes, ids that never repeat number the votes and not the texts.
        ids_name_items = has_repeats(table.frame, ITEM_ID) if are_votes else not by_emotion
        if ids_name_items:
            keys["id"] = ITEM_ID
    rows = table.frame.select(**keys, file=FILE).transform("text", clean_texts)
    if are_votes:
        return first_rows(rows, *keys)
    # Equal rows of one file stay separate items: the n-th copy in one file matches the n-th copy
    # in another.
    copy_numbers = pl.Series("copy", occurrence_numbers(rows, *keys, "file"))
    return first_rows(rows.with_columns(copy_numbers), *keys, "copy")


def _number_items(table: Table, firsts: np.ndarray, earlier_rows: int) -> Table:
    """Number the items in order of appearance, from `earlier_rows` + 1."""
    numbers = pl.Series(np.cumsum(is_first_of_group(firsts), dtype=np.int32)[firsts]) + earlier_rows
    ids = (numbers[span].cast(pl.String) for span in table.frame.spans())
    return Table(table.name, table.frame.with_chunks(ITEM_ID, ids))


def _prefix_ids(table: Table, firsts: np.ndarray, are_votes: bool) -> Table:
    """Start each id with its file's name, and refuse an id that is repeated within a file."""
    _check_unique_in_each_file(table.filter(is_first_of_group(firsts)), are_votes)
    log.info("The files reuse ids, so each id starts with its file's name")
    pairs = zip(table.frame.cells(STEM), table.frame.cells(ITEM_ID), strict=True)
    prefixed = (stems + ":" + ids for stems, ids in pairs)
    return Table(table.name, table.frame.with_chunks(ITEM_ID, prefixed))


def _share_ids(table: Table, firsts: np.ndarray) -> Table:
    """Give each row the id of its item's first row."""
    frame = table.frame
    if not is_first_of_group(firsts).all():
        row_ids = frame.select(ITEM_ID)
        first_ids = (row_ids.take(firsts[span]).to_series() for span in row_ids.spans())
        frame = frame.with_chunks(ITEM_ID, first_ids)
    return Table(table.name, frame)


def _check_unique_in_each_file(items: Table, are_votes: bool) -> None:
    repeated = items.filter(are_repeated(items.frame, ITEM_ID, STEM))
    if not len(repeated.frame):
        return
    stem = repeated.row(0)[STEM]
    in_first_file = repeated.filter(repeated.frame.evaluate(STEM, lambda stems: stems == stem))
    if are_votes:
        advice = "Their texts differ. "
    else:
        advice = (
            f"If each row is one person's vote, name their column: {option('annotator_column')}. "
        )
    check_unique(in_first_file, in_first_file.frame[ITEM_ID], advice)
