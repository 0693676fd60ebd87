"""A file's rows as string cells, with what is needed to point at a cell in an error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable, Elementwise, factorize
from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from ..core.options import option
from .dotted_paths import (
    check_are_keys,
    parse_json_cell,
    path_splits,
    paths_in,
    remove_path,
    split_at_column,
)

# Internal columns start with NUL, so that they cannot clash with a user's.
ROW = "\0row"
"""The column with each row's number as the user's editor or spreadsheet shows it."""
FILE = "\0file"
"""The column with each row's file."""
STEM = "\0stem"
"""The column with the part of that file's path that tells it from the corpus's other files."""
FILE_SPLIT = "\0split"
"""The column with each row's split, or null."""
ITEM_ID = "\0item_id"
"""The column with the id of the item that each row is about."""
ANNOTATOR = "\0annotator"
"""The column with each row's annotator. A table has it only if its rows are votes."""
USUAL_TEXT_NAMES = ("text", "texto")
USUAL_ID_NAMES = ("id", "item_id")
USUAL_LABEL_NAMES = (
    *("label", "labels", "emotion", "emotions"),
    *("rótulo", "rótulos", "emoção", "emoções"),
)
USUAL_ANNOTATOR_NAMES = (
    *("annotator", "annotator_id", "rater", "rater_id", "worker_id", "coder"),
    *("anotador", "anotadora", "avaliador"),
)
NO_ANSWER = "n/a"
"""A label cell that always means not annotated, whereas an empty one may mean absent."""
_SAMPLED_CELLS = 100


@dataclass(frozen=True)
class Table:
    """The rows of one or more files, with a name for error messages.

    Cells may be read a chunk at a time, but what they mean is decided from the whole column, so
    that the chunk size changes no result.
    """

    name: str
    frame: ChunkedTable

    @property
    def columns(self) -> list[str]:
        """The names of the user's columns, without the internal ones."""
        return [name for name in self.frame.columns if not name.startswith("\0")]

    def find(self, *names: str) -> str | None:
        """Return the column with the first of these names that exists, or None.

        Case, accents and spacing are ignored, but an exact match of the first name is preferred.
        """
        if names and names[0] and names[0] in self.columns:
            return names[0]
        # Reversed, so that of two columns with one normalised name the first wins.
        by_normalized_name = {normalize_name(column): column for column in reversed(self.columns)}
        for name in map(normalize_name, names):
            if name in by_normalized_name:
                return by_normalized_name[name]
        return None

    def find_unambiguous(self, names: Iterable[str], field: str) -> str | None:
        """Return the column with one of these names, or None. Empty columns are passed over.

        If two such columns differ, the error asks the user to choose with the option `field`.
        """
        wanted = set(map(normalize_name, names))
        matches = [column for column in self.columns if normalize_name(column) in wanted]
        if not matches:
            return None
        first, *others = [column for column in matches if not self.is_empty(column)] or matches
        for other in others:
            if not self._are_equal(other, first):
                raise UserError(
                    f"{self.name} has both '{first}' and '{other}'. Choose: {option(field)}."
                )
        return first

    def _are_equal(self, one: str, other: str) -> bool:
        return all(map(pl.Series.equals, self.frame.cells(one), self.frame.cells(other)))

    def is_empty(self, column: str) -> bool:
        """Return whether every cell of a column is blank."""
        return all(is_blank(cells).all() for cells in self.frame.cells(column))

    def blanks(self, column: str) -> pl.Series:
        """Mark the blank cells of a column."""
        return self.frame.evaluate(column, is_blank)

    def exceeds_length(self, column: str, characters: int) -> pl.Series:
        """Mark the cells of a column that are longer than a number of characters."""
        return self.frame.evaluate(column, lambda cells: cells.str.len_chars() > characters)

    def factorize(self, column: str) -> tuple[list[str], np.ndarray]:
        """Return a column's distinct cells, with null as "", and each row's index into them."""
        return factorize(cells.fill_null("") for cells in self.frame.cells(column))

    def first_cells(self, column: str, count: int, distinct: bool = False) -> pl.Series:
        """Return a column's first `count` cells that are not null, or its first distinct ones."""
        collected = pl.Series(dtype=pl.String)
        for cells in self.frame.cells(column):
            collected = collected.append(cells.drop_nulls())
            if distinct:
                collected = collected.unique(maintain_order=True)
            if len(collected) >= count:
                break
        return collected.head(count)

    def column(self, name: str) -> str:
        """Return the column that `find` gives for a name, or raise an error with suggestions."""
        column = self.find(name)
        if column is not None:
            return column
        # For a dotted path into a column of records, suggest the paths that those records have.
        parent, _ = split_at_column(name, self.columns) or ("", "")
        paths = paths_in(parent, self.first_cells(parent, _SAMPLED_CELLS)) if parent else []
        choices = suggest_choices(name, paths or self.columns)
        raise UserError(f"{self.name} has no column '{name}'. {choices}")

    def key_column(self, name: str) -> str:
        """Return a column whose cells are to be compared as keys, refusing whole JSON records."""
        column = self.column(name)
        check_are_keys(self.name, column, self.first_cells(column, _SAMPLED_CELLS, distinct=True))
        return column

    def without_paths(self, paths: Iterable[str]) -> "Table":
        """Remove the fields at these dotted paths from the JSON records in the cells."""
        table = self
        for path in paths:
            for column, rest in path_splits(path):
                if column in table.columns:
                    table = table.transform(column, partial(_without_path, rest))
        return table

    def row(self, index: int) -> dict[str, Any]:
        """Return one row by column name, with the internal columns."""
        return self.frame.take(np.array([index])).row(0, named=True)

    def _locate(self, index: int) -> str:
        """Name a row's file and its number there."""
        row = self.row(index)
        return f"{row.get(FILE, self.name)}, row {row[ROW]}"

    def fail(self, rows: pl.Series | np.ndarray, problem: str) -> NoReturn:
        """Raise a `UserError` that locates the first row of a boolean mask, and counts the rest."""
        indices = pl.Series(rows).arg_true()
        others = f" ({len(indices) - 1} more like it)" if len(indices) > 1 else ""
        raise UserError(f"{self._locate(indices[0])}{others}: {problem}")

    def filter(self, rows: pl.Series | np.ndarray) -> "Table":
        """Keep the rows where a boolean mask is true."""
        return Table(self.name, self.frame.filter(rows))

    def with_columns(self, *columns: pl.Series) -> "Table":
        """Add or replace columns, each given as a whole, named series."""
        return Table(self.name, self.frame.with_columns(*columns))

    def with_values(self, values: Mapping[str, str | None]) -> "Table":
        """Add or replace columns that hold the same value in every row."""
        return Table(self.name, self.frame.with_values(values))

    def with_copy(self, name: str, source: str) -> "Table":
        """Add the column `source` again under another name."""
        return Table(self.name, self.frame.beside(self.frame.renamed({name: source})))

    def transform(self, column: str, function: Elementwise) -> "Table":
        """Replace a column with the result of applying a function to it."""
        return Table(self.name, self.frame.transform(column, function))


def _without_path(path: str, cells: pl.Series) -> pl.Series:
    def prune(cell: str | None) -> str | None:
        value = parse_json_cell(cell)
        if isinstance(value, dict | list):
            return json.dumps(remove_path(value, path), ensure_ascii=False)
        return cell

    return pl.Series(list(map(prune, cells)), dtype=pl.String)


def missing_key_message(name: str, keys: Sequence[str], columns: Sequence[str]) -> str:
    """Return the error message for a file that has none of the key columns."""
    options = option("text_column")
    if "id" in keys:
        options += f" or {option('id_column')}"
    shown = ", ".join(column[:60] for column in columns[:40] if column)
    return f"{name} has no column '{keys[0]}'. Pass {options} with one of: {shown}."


def is_blank(cells: pl.Series) -> pl.Series:
    """Mark the cells that are null, empty or only whitespace."""
    return ~cells.str.contains(r"\S").fill_null(False)
