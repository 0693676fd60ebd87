"""Finds the text and id columns of a table, and checks the ids."""

import polars as pl

from ..core.errors import UserError
from .spec import Layout
from .table import ITEM_ID, ROW, USUAL_ID_NAMES, USUAL_TEXT_NAMES, Table, without_key

_MAX_ID_CHARACTERS = 500
_FLOAT_ID = r"^\d+\.0$"
_ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"
_NUMBER_THE_ROWS = "To number the rows instead, pass --row-numbers."


def key_columns(layout: Layout) -> list[str]:
    """The names by which a file's header is known."""
    return [layout.text_column] if layout.text_column else list(USUAL_TEXT_NAMES)


def text_column(table: Table, layout: Layout) -> str:
    named = layout.text_column
    if found := table.find(named) if named else table.only(USUAL_TEXT_NAMES, "--text-column"):
        return found
    raise UserError(without_key(table.name, key_columns(layout), table.columns))


def id_column(table: Table, layout: Layout) -> str | None:
    if layout.row_numbers:
        return None
    return table.key_column(layout.id_column) if layout.id_column else table.find(*USUAL_ID_NAMES)


def plain_ids(cells: pl.Series) -> pl.Series:
    """Without the .0 that pandas gives each number of a column."""
    ids = cells.str.strip_chars()
    return ids.str.strip_suffix(".0") if ids.str.contains(_FLOAT_ID).all() else ids


def read_ids(table: Table, column: str) -> pl.Series:
    return with_given_ids(table, column).frame[ITEM_ID].alias(column)


def with_given_ids(table: Table, column: str) -> Table:
    """Adds the column's `plain_ids` as ITEM_ID."""
    table = table.with_copy(ITEM_ID, column).changed(ITEM_ID, lambda ids: ids.str.strip_chars())
    if all(ids.str.contains(_FLOAT_ID).all() for ids in table.frame.cells(ITEM_ID)):
        table = table.changed(ITEM_ID, plain_ids)
    if (blank := table.blanks(ITEM_ID)).any():
        table.fail(blank, f"the id in column '{column}' is empty. {_NUMBER_THE_ROWS}")
    if (long := are_longer(table, ITEM_ID, _MAX_ID_CHARACTERS)).any():
        table.fail(long, f"the id in column '{column}' is over {_MAX_ID_CHARACTERS} characters.")
    if (rounded := table.frame.each(ITEM_ID, lambda ids: ids.str.contains(_ROUNDED_ID))).any():
        table.fail(
            rounded,
            f"the id '{table.row(rounded.arg_true()[0])[ITEM_ID]}' was rounded by a spreadsheet, "
            f"and its digits are lost.\nExport the ids again as text. {_NUMBER_THE_ROWS}",
        )
    return table


def group_column(table: Table, name: str) -> str:
    """Finds the column of authors or threads. Rounded ids would make one author of many."""
    column = table.key_column(name)
    if (rounded := table.frame.each(column, lambda keys: keys.str.contains(_ROUNDED_ID))).any():
        table.fail(
            rounded,
            f"the value in the group column '{column}' was rounded by a spreadsheet, and its digits "
            "are lost.\nExport the file again as text, or group by another column, such as a name.",
        )
    return column


def check_unique(table: Table, ids: pl.Series, advice: str = "") -> None:
    if (repeated := ~ids.is_first_distinct()).any():
        value = ids.filter(repeated)[0]
        first = table.frame[ROW].filter(ids == value)[0]
        problem = f"the id '{value}' is repeated; row {first} has it too."
        table.fail(repeated, f"{problem}\n{advice}{_NUMBER_THE_ROWS}")


def row_numbers(count: int) -> pl.Series:
    return pl.int_range(1, count + 1, eager=True).cast(pl.String)


def are_longer(table: Table, column: str, characters: int) -> pl.Series:
    return table.frame.each(column, lambda cells: cells.str.len_chars() > characters)
