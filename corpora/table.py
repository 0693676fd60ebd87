"""A file's rows as text cells, with what is needed to point at a cell in an error."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np
import polars as pl

from ..core.chunked import CellWise, ChunkedTable, coded
from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from .nested import check_are_keys, holder_of, parsed, paths_in, splits, without

ROW = "\0row"
"""The column with each row's number as the user's editor or spreadsheet shows it."""
FILE, STEM, FILE_SPLIT = "\0file", "\0stem", "\0split"
"""Each row's file, the part of its path that tells it from the others, and its split."""
ITEM_ID = "\0item_id"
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
"""A label cell that was never asked about. An empty one may be taken to mean absent."""
_CELLS_LOOKED_AT = 100


@dataclass(frozen=True)
class Table:
    """Cells may be read a chunk at a time, but what they mean is decided from all of a column."""

    name: str
    frame: ChunkedTable

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if not name.startswith("\0")]

    def find(self, *names: str) -> str | None:
        """The first of these columns that there is, whatever its case, accents or spacing."""
        folded = {normalize_name(column): column for column in reversed(self.columns)}
        exact = (name for name in names[:1] if name in self.columns)
        return next(exact, None) or next(
            (folded[normalize_name(n)] for n in names if normalize_name(n) in folded), None
        )

    def only(self, names: Iterable[str], option: str) -> str | None:
        """The column with one of these names, unless there are two that differ."""
        wanted = set(map(normalize_name, names))
        found = [column for column in self.columns if normalize_name(column) in wanted]
        found = [column for column in found if not self.is_empty(column)] or found
        if others := [c for c in found[1:] if not self._are_equal(c, found[0])]:
            raise UserError(
                f"{self.name} has both '{found[0]}' and '{others[0]}'. Choose: {option}."
            )
        return next(iter(found), None)

    def _are_equal(self, one: str, other: str) -> bool:
        return all(map(pl.Series.equals, self.frame.cells(one), self.frame.cells(other)))

    def is_empty(self, column: str) -> bool:
        return all(is_blank(cells).all() for cells in self.frame.cells(column))

    def blanks(self, column: str) -> pl.Series:
        return self.frame.each(column, is_blank)

    def coded(self, column: str) -> tuple[list[str], np.ndarray]:
        """Its distinct cells in order, with a missing one as empty, and each row's place in them."""
        return coded(cells.fill_null("") for cells in self.frame.cells(column))

    def first_cells(self, column: str, count: int, distinct: bool = False) -> pl.Series:
        """Leaving out the missing ones."""
        found = pl.Series(dtype=pl.String)
        for cells in self.frame.cells(column):
            found = found.append(cells.drop_nulls())
            found = found.unique(maintain_order=True) if distinct else found
            if len(found) >= count:
                break
        return found.head(count)

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            holder, _ = holder_of(name, self.columns) or ("", "")
            inner = paths_in(holder, self.first_cells(holder, _CELLS_LOOKED_AT)) if holder else []
            known = suggest_choices(name, inner or self.columns)
            raise UserError(f"{self.name} has no column '{name}'. {known}")
        return found

    def key_column(self, name: str) -> str:
        """Finds a column whose cells are to be compared as keys, and so must not be whole records."""
        column = self.column(name)
        check_are_keys(self.name, column, self.first_cells(column, _CELLS_LOOKED_AT, distinct=True))
        return column

    def without_paths(self, paths: Iterable[str]) -> "Table":
        """Removes what these dotted paths lead to from the records in the cells."""
        table = self
        for path in paths:
            for column, rest in splits(path):
                if column in table.columns:
                    table = table.changed(column, partial(_without_path, rest))
        return table

    def row(self, index: int) -> dict[str, Any]:
        return self.frame.take(np.array([index])).row(0, named=True)

    def place(self, index: int) -> str:
        row = self.row(index)
        return f"{row.get(FILE, self.name)}, row {row[ROW]}"

    def fail(self, rows: pl.Series | np.ndarray, problem: str) -> NoReturn:
        """Raises an error about the first of the marked rows."""
        indices = pl.Series(rows).arg_true()
        others = f" ({len(indices) - 1} more like it)" if len(indices) > 1 else ""
        raise UserError(f"{self.place(indices[0])}{others}: {problem}")

    def filter(self, rows: pl.Series | np.ndarray) -> "Table":
        return Table(self.name, self.frame.filter(rows))

    def with_columns(self, *columns: pl.Series) -> "Table":
        return Table(self.name, self.frame.with_columns(*columns))

    def with_values(self, values: Mapping[str, str | None]) -> "Table":
        return Table(self.name, self.frame.with_values(values))

    def with_copy(self, name: str, source: str) -> "Table":
        return Table(self.name, self.frame.beside(self.frame.renamed({name: source})))

    def changed(self, column: str, function: CellWise) -> "Table":
        return Table(self.name, self.frame.changed(column, function))


def _without_path(path: str, cells: pl.Series) -> pl.Series:
    def rest(cell: str | None) -> str | None:
        if isinstance(value := parsed(cell), dict | list):
            return json.dumps(without(value, path), ensure_ascii=False)
        return cell

    return pl.Series(list(map(rest, cells)), dtype=pl.String)


def without_key(name: str, keys: Sequence[str], columns: Sequence[str]) -> str:
    options = "--text-column or --id-column" if "id" in keys else "--text-column"
    shown = ", ".join(column[:60] for column in columns[:40] if column)
    return f"{name} has no column '{keys[0]}'. Pass {options} with one of: {shown}."


def is_blank(cells: pl.Series) -> pl.Series:
    return cells.fill_null("").str.strip_chars() == ""
