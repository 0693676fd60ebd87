"""Keeping only the rows that a spec's `where`, `drop_labels` and `min_words` allow."""

import re

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable
from ...core.errors import UserError, first_line
from ...core.labels import emotion_name
from ...core.wording import format_list
from ...core.words import word_counts
from ..labels.columns import label_columns
from ..spec import CorpusSpec
from ..table import Table

# Quoted strings match first, so that the dots inside them are skipped.
_DOTTED_NAME = re.compile(r"""'[^']*'|"[^"]*"|\b([^\W\d]\w*(?:\.\w+)+)""")
_HOW_TO_COMPARE = (
    "All cells are text. Write try_cast(n AS double) > 9 for a number, day > '2024-01-20' for such "
    "a date, and coalesce(note, '') = '' for an empty cell."
)


def filter_rows(table: Table, spec: CorpusSpec, text: str) -> Table:
    """Apply the spec's row filters to a table whose texts are in the column `text`."""
    if spec.where:
        table = _apply_where(table, spec.where, spec.name)
    if spec.drop_labels:
        table = _drop_labels(table, spec)
    if spec.min_words:
        table = table.filter(table.frame.evaluate(text, word_counts) >= spec.min_words)
    return table


def columns_in_condition(where: str) -> list[str]:
    """Return the columns that a SQL condition uses, or none if it cannot be parsed."""
    try:
        return _parse_condition(where).meta.root_names()
    except pl.exceptions.PolarsError:
        return []  # `filter_rows` reports the error.


def resolved_condition(where: str) -> str:
    """Return a condition as it is evaluated now, with a value in place of `current_date`."""
    try:
        return _parse_condition(where).meta.serialize().hex()
    except pl.exceptions.PolarsError:
        return where  # `filter_rows` reports the error.


def compares_rows(table: Table, where: str) -> bool:
    """Return whether a condition's result for a row depends on other rows, as an average does."""
    return not _parse_condition(where).meta.is_row_separable(
        schema=next(table.frame.chunks()).schema
    )


def _parse_condition(where: str) -> pl.Expr:
    """Parse SQL in which user.id is a column's name, and not a table's column."""

    def quote_name(match: re.Match[str]) -> str:
        return f'"{match[1]}"' if match[1] else match[0]

    return pl.sql_expr(_DOTTED_NAME.sub(quote_name, where))


def _apply_where(table: Table, where: str, corpus: str) -> Table:
    try:
        frame = _filter_frame(table, where)
    except pl.exceptions.ColumnNotFoundError:
        columns = format_list(table.columns, 40)
        raise UserError(f"{corpus}: where can use only: {columns}.") from None
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{corpus}: where: {first_line(error)}\n{_HOW_TO_COMPARE}") from None
    if not len(frame):
        raise UserError(f"{corpus}: no row meets the condition of where.\n{_HOW_TO_COMPARE}")
    return Table(table.name, frame)


def _filter_frame(table: Table, where: str) -> ChunkedTable:
    condition = _parse_condition(where)
    if compares_rows(table, where):
        return ChunkedTable.from_frame(table.frame.collect().filter(condition))
    return table.frame.map(lambda chunk: chunk.filter(condition))


def _drop_labels(table: Table, spec: CorpusSpec) -> Table:
    column, _ = label_columns(table, spec)
    if not column:
        return table
    unwanted = set(map(emotion_name, spec.drop_labels))
    cells, codes = table.factorize(column)
    is_kept = np.array([emotion_name(cell) not in unwanted for cell in cells], bool)
    return table.filter(is_kept[codes])
