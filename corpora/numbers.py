"""Reading an attribute's cells as numbers, with a decimal point or a decimal comma."""

from itertools import pairwise

import numpy as np
import polars as pl

from ..core.errors import UserError
from .attributes import AS_CATEGORIES, NO_VALUE

_MISSING = ["", "-", "na", "n/a", "nan", "null", NO_VALUE]
_MAX_RANGES = 5
MAX_NUMBERS_AS_GROUPS = 20
"""An attribute with more distinct numbers is divided into ranges."""


def _pattern(decimal_mark: str, thousands_mark: str) -> str:
    # A leading zero or over 15 digits mark a code, such as a postcode or an account's id.
    whole = rf"(0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}([{thousands_mark}][0-9]{{3}}){{1,4}})"
    fraction = rf"[{decimal_mark}][0-9]+"
    return rf"^[+-]?({whole}({fraction})?|{fraction})([eE][+-]?[0-9]{{1,2}})?$"


_ANY_NUMBER = f"{_pattern('.', ',')}|{_pattern(',', '.')}"


def _stripped(cells: pl.Series) -> pl.Series:
    """Return the cells without outer spaces, and with null for each way to write a missing value."""
    cells = cells.str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(_MISSING).fill_null(False), None)


def parse_numbers(cells: pl.Series, attribute: str) -> pl.Series | None:
    """Read cells as floats, which are null where missing. Return None unless all others are numbers.

    Raises:
        UserError: No cell shows whether a mark separates decimals or thousands, as in 1.234.
    """
    cells = _stripped(cells)
    readings = [
        cells.str.replace_all(thousands_mark, "", literal=True)
        .str.replace(decimal_mark, ".", literal=True)
        .cast(pl.Float64)
        for decimal_mark, thousands_mark in (".,", ",.")
        if cells.count() and cells.str.contains(_pattern(decimal_mark, thousands_mark)).all()
    ]
    if len(readings) == 2 and not readings[0].equals(readings[1]):
        example = cells.filter(readings[0] != readings[1])[0]
        raise UserError(
            f"In {attribute}, '{example}' may have a decimal mark or a thousands mark. Save the "
            "column without thousands marks, or with other than three decimals."
        )
    return readings[0] if readings else None


def check_no_stray_values(cells: pl.Series, attribute: str) -> None:
    """Refuse to make categories of distinct cells that mix many numbers with others, such as 1.1K."""
    cells = _stripped(cells).drop_nulls()
    is_number = cells.str.contains(_ANY_NUMBER)
    is_code = cells.str.contains("^[0-9]+$") & ~is_number
    if is_number.sum() > MAX_NUMBERS_AS_GROUPS and not is_code.any():
        raise UserError(
            f"{attribute} has many numbers. {why_not_numbers(cells)} Correct that or, for a group for "
            f"each value, write {attribute}{AS_CATEGORIES}."
        )


def why_not_numbers(cells: pl.Series) -> str:
    """Return a sentence on why `parse_numbers` returned None."""
    cells = _stripped(cells).drop_nulls()
    if cells.is_empty():
        return "It has no values."
    others = cells.filter(~cells.str.contains(_ANY_NUMBER))
    if others.is_empty():
        return "It mixes decimal points and decimal commas."
    return f"Its value '{others[0][:40]}' is not a number."


def quantile_ranges(numbers: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Divide numbers into up to five ranges that hold about as many items each.

    Args:
        numbers: The distinct numbers, of which there are at least two.
        counts: How many items have each.

    Returns:
        The index of each number's range, and the ranges' names. Each includes its upper end.
    """
    levels = np.arange(1, _MAX_RANGES) / _MAX_RANGES
    quantiles = np.quantile(numbers, levels, weights=counts, method="inverted_cdf")
    # No range may be empty, so the largest number cannot be a cut point.
    cuts = np.unique(np.minimum(quantiles, numbers[numbers < numbers.max()].max()))
    ends = [f"{cut:.15g}" for cut in cuts]
    middle = [f"({low}, {high}]" for low, high in pairwise(ends)]
    return np.searchsorted(cuts, numbers), [f"<= {ends[0]}", *middle, f"> {ends[-1]}"]
