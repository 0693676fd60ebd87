"""Cells that say whether one emotion is present: 0 and 1, yes and no, ticks, and numbers."""

import re

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.labels import ABSENT, NOT_ANNOTATED, PRESENT, normalize_name
from .spec import Layout
from .table import Table

_CELL_VALUES: dict[str, int] = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "sim", "s", "verdadeiro", "v"), PRESENT),
    **dict.fromkeys("x✓✔☑✅", PRESENT),
    **dict.fromkeys(("0", "false", "f", "no", "n", "nao", "falso"), ABSENT),
    **dict.fromkeys(("", "na", "n/a", "#n/a", "#n/d", "nan", "null", "<na>"), NOT_ANNOTATED),
}
_MEANINGS = {"present": PRESENT, "absent": ABSENT, "not annotated": NOT_ANNOTATED}
_MOST_SPELLINGS = 100


def without_decimals(cell: str) -> str:
    """Spreadsheets and pandas write 1 as 1.0, 1,00 or 1E+00."""
    return re.sub(r"^(-?\d+)(\.|[.,]0+)?([eE][+-]?0+)?$", r"\1", cell)


def _key(cell: str) -> str:
    return without_decimals(normalize_name(cell).rstrip("\ufe0f"))


def own_meanings(layout: Layout) -> dict[str, int]:
    blank = {"": ABSENT} if layout.blanks == "absent" else {}
    return blank | {_key(cell): _MEANINGS[meaning] for cell, meaning in layout.cell_values.items()}


def flag_of(cell: str, own: dict[str, int]) -> int | None:
    return own.get(key := _key(cell), _CELL_VALUES.get(key))


def is_answer(cell: str, own: dict[str, int]) -> bool:
    return bool(cell.strip()) and flag_of(cell, own) != NOT_ANNOTATED


def number_of(cell: str) -> float | None:
    match = re.fullmatch(r"(-?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?) ?(%?)", cell.strip())
    return float(match[1].replace(",", ".")) / (100 if match[2] else 1) if match else None


def holds_flags(cells: pl.Series, layout: Layout, or_numbers: bool = False) -> bool:
    """Whether its first distinct cells do, and some cell says present or absent."""
    own, distinct = own_meanings(layout), cells.drop_nulls().unique(maintain_order=True)
    answers = [c for c in distinct.head(_MOST_SPELLINGS) if is_answer(c, own)]
    return bool(answers) and all(
        flag_of(cell, own) is not None or (or_numbers and number_of(cell) is not None)
        for cell in answers
    )


def column_holds_flags(table: Table, column: str, layout: Layout, or_numbers: bool = False) -> bool:
    cells = table.first_cells(column, _MOST_SPELLINGS, distinct=True)
    return holds_flags(cells, layout, or_numbers)


def read_flags(
    table: Table, column: str, layout: Layout, present_from: float | None = None
) -> np.ndarray:
    own, (cells, codes), flags = own_meanings(layout), table.coded(column), {}
    for at, cell in enumerate(cells):
        flags[cell], number = flag_of(cell, own), number_of(cell)
        if present_from is not None and number is not None and _key(cell) not in own:
            flags[cell] = int(number >= present_from) if number >= 0 or present_from <= 0 else None
        if flags[cell] is None:
            mend = (
                "For intensities, say where present begins, as in --present-from 1."
                if number is not None and number > 0
                else "Say what it means, as in --cell-values 'VALUE=not annotated'."
            )
            problem = (
                f"'{cell[:60]}' in column '{column}' is not 0/1, true/false, sim/não or empty."
            )
            table.fail(codes == at, f"{problem}\n{mend}")
    return np.array(list(flags.values()), np.int8)[codes]


def check_blanks(table: Table, column: str, flags: np.ndarray, layout: Layout) -> None:
    """Ticks among blanks could be all the labels that there are, or only the ones found so far."""
    is_settled = layout.blanks or "" in own_meanings(layout)
    if is_settled or ABSENT in flags or PRESENT not in flags:
        return
    if table.blanks(column).any():
        raise UserError(
            f"{table.name}: column '{column}' has ticks and blanks, and no cell says absent.\n"
            "Say what a blank means: --blanks absent, or --blanks unannotated."
        )
