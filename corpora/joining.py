"""Several rows about one text as one row."""

from functools import reduce

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable
from ..core.errors import UserError
from ..core.repeats import are_first, first_rows, varies_within
from ..core.wording import format_list
from ..workspace.progress import log
from .gold import Gold
from .items import ANNOTATOR
from .majority import agreed, majority
from .table import FILE_SPLIT, ITEM_ID, Table


def one_row_each(table: Table, gold: Gold) -> tuple[Table, Gold, pl.DataFrame | None]:
    """Joins the rows that are about one text, and gives the votes if that is what they are."""
    are_votes, votes = ANNOTATOR in table.frame.columns, None
    if are_votes:
        gold, votes = majority(table, gold)
    firsts = first_rows(table.frame, ITEM_ID)
    is_first = are_first(firsts)
    if is_first.all():
        return table, gold, votes
    items = (np.cumsum(is_first, dtype=np.int32) - 1)[firsts]
    if not are_votes:
        gold = agreed(table, gold, items, is_first)
        log.info("%d rows repeat a text of another file, and are joined with it", (~is_first).sum())
    if _varies(table.frame, FILE_SPLIT):
        raise UserError(f"{table.name}: the rows about one text put it in two splits.")

    others = [name for name in table.columns if are_votes and name not in gold.columns]
    if lost := [name for name in others if _varies(table.frame, name)]:
        log.info("Not kept, as they differ between the votes on a text: %s", format_list(lost))
    frame = table.frame.with_values(dict.fromkeys(lost))
    columns = (_first_filled(frame, name, items, is_first) for name in frame.columns)
    return Table(table.name, reduce(ChunkedTable.beside, columns)), gold, votes


def _is_filled(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).fill_null("") != ""


def _varies(frame: ChunkedTable, name: str) -> bool:
    return varies_within(frame.filter(frame.each(name, _is_filled)), ITEM_ID, name)


def _first_filled(
    frame: ChunkedTable, name: str, items: np.ndarray, is_first: np.ndarray
) -> ChunkedTable:
    """Each text's first cell that is not empty, or null."""
    rows, none = np.flatnonzero(frame.each(name, _is_filled).to_numpy()), len(items)
    sources = np.full(is_first.sum(), none)
    np.minimum.at(sources, items[rows], rows)
    np.copyto(sources, np.flatnonzero(is_first), where=sources == none)
    column = frame.select(name).gather(sources)
    return column.changed(name, lambda cells: cells.set(~_is_filled(cells), None))
