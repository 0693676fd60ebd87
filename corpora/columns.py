"""Finding the text, id and group columns of a table, and checking the ids."""

import polars as pl

from ..core.errors import UserError
from ..core.options import option
from .spec import Layout
from .table import ITEM_ID, ROW, USUAL_ID_NAMES, USUAL_TEXT_NAMES, Table, missing_key_message

MAX_ID_CHARACTERS = 500
_FLOAT_ID = r"^\d+\.0$"
_ROUNDED_ID = r"^\d([.,]\d+)?[eE]\+\d+$"


def key_columns(layout: Layout) -> list[str]:
    """Return the names that the text column may have, by which a header row is recognised."""
    return [layout.text_column] if layout.text_column else list(USUAL_TEXT_NAMES)


def text_column(table: Table, layout: Layout) -> str:
    """Return the column that holds the texts, or raise an error that lists the columns."""
    if layout.text_column:
        column = table.find(layout.text_column)
    else:
        column = table.find_unambiguous(USUAL_TEXT_NAMES, "text_column")
    if not column:
        raise UserError(missing_key_message(table.name, key_columns(layout), table.columns))
    return column


def id_column(table: Table, layout: Layout) -> str | None:
    """Return the column that holds the ids, or None if the rows are to be numbered."""
    if layout.row_numbers:
        return None
    return table.key_column(layout.id_column) if layout.id_column else table.find(*USUAL_ID_NAMES)


def normalize_ids(cells: pl.Series) -> pl.Series:
    """Strip spaces from ids, and the ".0" that pandas adds if every one of them has it."""
    ids = cells.str.strip_chars()
    return ids.str.strip_suffix(".0") if ids.str.contains(_FLOAT_ID).all() else ids


def has_float_ids(table: Table, column: str) -> bool:
    """Return whether every id in a column ends in the ".0" that pandas adds."""
    return all(
        ids.str.strip_chars().str.contains(_FLOAT_ID).all() for ids in table.frame.cells(column)
    )


def read_ids(table: Table, column: str) -> pl.Series:
    """Return a column's ids, cleaned and checked as by `with_given_ids`."""
    return with_given_ids(table, column).frame[ITEM_ID].alias(column)


def with_given_ids(table: Table, column: str) -> Table:
    """Add a column's `normalize_ids` as ITEM_ID, refusing ids that are empty, too long or rounded."""
    table = table.with_copy(ITEM_ID, column).transform(ITEM_ID, lambda ids: ids.str.strip_chars())
    if has_float_ids(table, ITEM_ID):
        table = table.transform(ITEM_ID, normalize_ids)
    is_empty = table.blanks(ITEM_ID)
    if is_empty.any():
        table.fail(is_empty, f"the id in column '{column}' is empty. {_row_numbers_advice()}")
    is_long = table.exceeds_length(ITEM_ID, MAX_ID_CHARACTERS)
    if is_long.any():
        table.fail(is_long, f"the id in column '{column}' is over {MAX_ID_CHARACTERS} characters.")
    is_rounded = table.frame.evaluate(ITEM_ID, _are_rounded)
    if is_rounded.any():
        example = table.row(is_rounded.arg_true()[0])[ITEM_ID]
        table.fail(
            is_rounded,
            f"the id '{example}' was rounded by a spreadsheet, and its digits are lost.\n"
            f"Export the ids again as text. {_row_numbers_advice()}",
        )
    return table


def group_column(table: Table, name: str) -> str:
    """Return the column of authors or threads, refusing rounded ids, which would merge groups."""
    column = table.key_column(name)
    is_rounded = table.frame.evaluate(column, _are_rounded)
    if is_rounded.any():
        table.fail(
            is_rounded,
            f"the value in the group column '{column}' was rounded by a spreadsheet, and its digits "
            "are lost.\nExport the file again as text, or group by another column, such as a name.",
        )
    return column


def check_unique(table: Table, ids: pl.Series, advice: str = "") -> None:
    """Raise an error at the first repeated id. `advice` is a sentence that ends in a space."""
    is_repeated = ~ids.is_first_distinct()
    if is_repeated.any():
        value = ids.filter(is_repeated)[0]
        first_row = table.frame[ROW].filter(ids == value)[0]
        problem = f"the id '{value}' is repeated; row {first_row} has it too."
        table.fail(is_repeated, f"{problem}\n{advice}{_row_numbers_advice()}")


def row_numbers(count: int) -> pl.Series:
    """Return the ids "1", "2" and so on, for a table without ids."""
    return pl.int_range(1, count + 1, eager=True).cast(pl.String)


def _are_rounded(ids: pl.Series) -> pl.Series:
    """Mark the ids that a spreadsheet rewrote in scientific notation, such as 1.23E+18."""
    return ids.str.contains(_ROUNDED_ID)


def _row_numbers_advice() -> str:
    return f"To number the rows instead, pass {option('row_numbers', True)}."
