"""A file's rows as text cells, with what is needed to point at a cell in an error."""

from dataclasses import dataclass
from typing import NoReturn

import polars as pl

from ..core.errors import UserError, choices
from ..core.labels import fold

ROW = "\0row"
"""The column with each row's number as the user's editor or spreadsheet shows it."""
FILE = "\0file"


@dataclass(frozen=True)
class Table:
    name: str
    frame: pl.DataFrame

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (ROW, FILE)]

    def find(self, *names: str) -> str | None:
        """The first of these columns that there is, whatever its case, accents or spacing."""
        folded = {fold(column): column for column in reversed(self.columns)}
        exact = (name for name in names[:1] if name in self.columns)
        return next(exact, None) or next(
            (folded[fold(n)] for n in names if fold(n) in folded), None
        )

    def column(self, name: str) -> str:
        if (found := self.find(name)) is None:
            own = [column for column in self.columns if not column.startswith("\0")]
            raise UserError(f"{self.name} has no column '{name}'. {choices(name, own)}")
        return found

    def place(self, index: int) -> str:
        file = self.frame[FILE][index] if FILE in self.frame.columns else self.name
        return f"{file}, row {self.frame[ROW][index]}"

    def fail(self, rows: pl.Series, problem: str) -> NoReturn:
        """Raises an error about the first of the marked rows."""
        indices = rows.arg_true()
        others = f" ({len(indices) - 1} more like it)" if len(indices) > 1 else ""
        raise UserError(f"{self.place(indices[0])}{others}: {problem}")

    def filter(self, rows: pl.Series | pl.Expr) -> "Table":
        return Table(self.name, self.frame.filter(rows))


def is_blank(cells: pl.Series) -> pl.Series:
    return cells.fill_null("").str.strip_chars() == ""
