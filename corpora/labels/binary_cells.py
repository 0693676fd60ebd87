"""Binary label cells, which say whether one emotion is present: 0 and 1, yes and no, or ticks.

A flag is what such a cell means: PRESENT, ABSENT or NOT_ANNOTATED.
"""

import re

import numpy as np
import polars as pl

from ...core.errors import UserError
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT, normalize_name
from ...core.options import option
from ..spec import Layout
from ..table import Table

_STANDARD_MEANINGS: dict[str, int] = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "sim", "s", "verdadeiro", "v"), PRESENT),
    **dict.fromkeys("x✓✔☑✅", PRESENT),
    **dict.fromkeys(("0", "false", "f", "no", "n", "nao", "falso"), ABSENT),
    **dict.fromkeys(("", "na", "n/a", "#n/a", "#n/d", "nan", "null", "<na>"), NOT_ANNOTATED),
}
_FLAGS_BY_NAME = {"present": PRESENT, "absent": ABSENT, "not annotated": NOT_ANNOTATED}
_SAMPLED_VALUES = 100
_EMOJI_VARIATION_SELECTOR = "\ufe0f"


def without_decimals(cell: str) -> str:
    """Restore an integer that a spreadsheet or pandas wrote as 1.0, 1,00 or 1E+00."""
    return re.sub(r"^(-?\d+)(\.|[.,]0+)?([eE][+-]?0+)?$", r"\1", cell)


def _normalize_cell(cell: str) -> str:
    return without_decimals(normalize_name(cell).rstrip(_EMOJI_VARIATION_SELECTOR))


def user_meanings(layout: Layout) -> dict[str, int]:
    """Return the flags of the cell values that the user defined, with `cell_values` or `blanks`."""
    meanings = {"": ABSENT} if layout.blanks == "absent" else {}
    for cell, meaning in layout.cell_values.items():
        meanings[_normalize_cell(cell)] = _FLAGS_BY_NAME[meaning]
    return meanings


def parse_flag(cell: str, meanings: dict[str, int]) -> int | None:
    """Return a cell's flag by the user's `meanings` or the standard ones, or None if unknown."""
    key = _normalize_cell(cell)
    return meanings.get(key, _STANDARD_MEANINGS.get(key))


def is_answer(cell: str, meanings: dict[str, int]) -> bool:
    """Return whether a cell is neither blank nor a marker of a missing value."""
    return bool(cell.strip()) and parse_flag(cell, meanings) != NOT_ANNOTATED


def parse_number(cell: str) -> float | None:
    """Return the number in a cell, which may have a decimal comma or a percent sign, or None."""
    match = re.fullmatch(r"(-?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?) ?(%?)", cell.strip())
    if not match:
        return None
    number = float(match[1].replace(",", "."))
    return number / 100 if match[2] else number


def holds_flags(cells: pl.Series, layout: Layout, or_numbers: bool = False) -> bool:
    """Return whether the first distinct cells are all flags, and at least one is an answer.

    With `or_numbers`, any number counts too, since it may be an intensity.
    """
    meanings = user_meanings(layout)
    distinct = cells.drop_nulls().unique(maintain_order=True).head(_SAMPLED_VALUES)
    answers = [cell for cell in distinct if is_answer(cell, meanings)]
    return bool(answers) and all(
        parse_flag(cell, meanings) is not None or (or_numbers and parse_number(cell) is not None)
        for cell in answers
    )


def column_holds_flags(table: Table, column: str, layout: Layout, or_numbers: bool = False) -> bool:
    """Apply `holds_flags` to a column without loading all of it."""
    cells = table.first_cells(column, _SAMPLED_VALUES, distinct=True)
    return holds_flags(cells, layout, or_numbers)


def read_flags(
    table: Table, column: str, layout: Layout, present_from: float | None = None
) -> np.ndarray:
    """Return each row's flag, raising an error at the first cell that is not one.

    With `present_from`, numbers are intensities, and the emotion is present from that value up.
    """
    meanings = user_meanings(layout)
    cells, codes = table.factorize(column)
    flags = []
    for code, cell in enumerate(cells):
        flag = _parse_flag_or_intensity(cell, meanings, present_from)
        if flag is None:
            table.fail(codes == code, _not_a_flag_message(cell, column))
        flags.append(flag)
    return np.array(flags, np.int8)[codes]


def _parse_flag_or_intensity(
    cell: str, meanings: dict[str, int], present_from: float | None
) -> int | None:
    number = parse_number(cell)
    if present_from is None or number is None or _normalize_cell(cell) in meanings:
        return parse_flag(cell, meanings)
    if number < 0 < present_from:
        return None  # On a positive scale, -1 or -99 is probably a code for a missing answer.
    return PRESENT if number >= present_from else ABSENT


def _not_a_flag_message(cell: str, column: str) -> str:
    number = parse_number(cell)
    if number is not None and number > 0:
        fix = f"For intensities, say where present begins, as in {option('present_from', 1)}."
    else:
        example = option("cell_values", {"VALUE": "MEANING"})
        fix = f"Say what it means with {example}: present, absent or 'not annotated'."
    return f"'{cell[:60]}' in column '{column}' is not 0/1, true/false, sim/não or empty.\n{fix}"


def check_blanks(table: Table, column: str, flags: np.ndarray, layout: Layout) -> None:
    """Refuse a column of only ticks and blanks, where a blank may be absent or not annotated."""
    is_settled = layout.blanks or "" in user_meanings(layout)
    if is_settled or ABSENT in flags or PRESENT not in flags:
        return
    if table.blanks(column).any():
        raise UserError(
            f"{table.name}: column '{column}' has ticks and blanks, and no cell says absent.\n"
            f"Say what a blank means: {option('blanks', 'absent')}, "
            f"or {option('blanks', 'unannotated')}."
        )
