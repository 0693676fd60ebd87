"""Merging the rows that are about one item into one row."""

from functools import reduce

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable
from ...core.equal_rows import first_rows, is_first_of_group, varies_within
from ...core.errors import UserError
from ...core.wording import count_of, format_list, inflect
from ...workspace.progress import log
from ..labels.gold import Gold
from ..labels.majority import majority_vote, merge_agreeing_labels
from ..table import ANNOTATOR, FILE_SPLIT, ITEM_ID, Table


def merge_rows_by_item(table: Table, gold: Gold) -> tuple[Table, Gold, pl.DataFrame | None]:
    """Return a row and labels for each item, and the individual votes if the rows are votes."""
    are_votes = ANNOTATOR in table.frame.columns
    votes = None
    if are_votes:
        gold, votes = majority_vote(table, gold)
    firsts = first_rows(table.frame, ITEM_ID)
    is_first = is_first_of_group(firsts)
    if is_first.all():
        return table, gold, votes

    item_of_row = (np.cumsum(is_first, dtype=np.int32) - 1)[firsts]
    if not are_votes:
        gold = merge_agreeing_labels(table, gold, item_of_row, is_first)
        repeats = int((~is_first).sum())
        log.info(
            "%s %s a text of another file, and %s joined with it",
            count_of(repeats, "row"),
            inflect(repeats, "repeats", "repeat"),
            inflect(repeats, "is", "are"),
        )
    if _varies_within_items(table.frame, FILE_SPLIT):
        raise UserError(f"{table.name}: the rows about one text put it in two splits.")

    frame = _clear_vote_columns(table, gold) if are_votes else table.frame
    columns = (_first_filled(frame, name, item_of_row, is_first) for name in frame.columns)
    return Table(table.name, reduce(ChunkedTable.beside, columns)), gold, votes


def _clear_vote_columns(table: Table, gold: Gold) -> ChunkedTable:
    """Set to null the columns that describe a vote rather than its item, such as its time."""
    varying = [
        name
        for name in table.columns
        if name not in gold.columns and _varies_within_items(table.frame, name)
    ]
    if varying:
        log.info("Not kept, as they differ between the votes on a text: %s", format_list(varying))
    return table.frame.with_values(dict.fromkeys(varying))


def _is_filled(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).fill_null("") != ""


def _varies_within_items(frame: ChunkedTable, name: str) -> bool:
    """Return whether two rows of one item have different values in a column, ignoring blanks."""
    return varies_within(frame.filter(frame.evaluate(name, _is_filled)), ITEM_ID, name)


def _first_filled(
    frame: ChunkedTable, name: str, item_of_row: np.ndarray, is_first: np.ndarray
) -> ChunkedTable:
    """Return one column with each item's first cell that is not empty, or null."""
    filled_rows = np.flatnonzero(frame.evaluate(name, _is_filled).to_numpy())
    no_row = len(item_of_row)
    source_rows = np.full(is_first.sum(), no_row)
    np.minimum.at(source_rows, item_of_row[filled_rows], filled_rows)
    np.copyto(source_rows, np.flatnonzero(is_first), where=source_rows == no_row)
    column = frame.select(name).gather(source_rows)
    return column.transform(name, lambda cells: cells.set(~_is_filled(cells), None))
