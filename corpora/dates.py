"""Dates as people write them, and the periods that they fall in. A time of day is left aside."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.requests import DateOrder
from .attributes import By, Period

_TIME = (
    r"(?i)(T|,?\s+(?:(?:às|as|at|-)\s+)?|^)\d{1,2}(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d(\.\d\d)?$|h(\d\d(min)?)?\b)"
    r"(\s*[ap]\.?\s?m\b\.?|\sda\s\w+)?(\s*(?-i:Z|UTC|GMT|[A-Z]{1,3}T)\b)?(\s*[+-]\d\d?(:?\d\d)?\b)?"
    r"(\s*\([^)]*\)$)?"
)
_UNIX = r"^(\d{9,10})(\.\d+)?$|^(\d{10})(\d{3})+(\.0)?$"
_NO_DATE = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a", "#n/d", "-")
_NUMBERS = re.compile(r"(?<!\d)(\d{4}|\d\d?)(?:[-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}|\d\d?)(?!\d)")
"""A date in numbers alone. dateparser would try another order for each cell that does not fit."""
_ORDINAL_SIGN = re.compile(r"(?<=\d)\.?[º°]")
_SPREADSHEET_DAY, _SPREADSHEET_START = re.compile(r"[2-6]\d{4}"), date(1899, 12, 30)
_YEARS = range(1000, 2200)
_LEAST_SIGNS_OF_DAMAGE = 3
_STRAY_SPANS = 5
MOST_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_STEPS = {"day": "1d", "week": "1w", "month": "1mo", "year": "1y"}
_NAMES = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


def period_starts(cells: pl.Series, by: By, order: DateOrder | None, language: str) -> pl.Series:
    """The first day of each cell's period, or null. A week starts on Monday."""
    assert by.period
    bare = without_time(cells)
    distinct = bare.drop_nulls().unique(maintain_order=True).to_list()
    _check_not_half_converted(distinct, by)
    order, days = order or _order_of(distinct, by), []
    for cell in distinct:
        day = _day(cell, order, by.period, language)
        if not day or day.year not in _YEARS:
            shown = cells.filter(bare == cell)[0][:60]
            raise UserError(
                f"'{shown}' in column '{by.attribute}' does not give a {by.period}"
                f"{f', read {order}' if _pairs([cell]) else ''}.\n"
                "Write dates in full, as in 2024-03-31, or leave the cell empty."
            )
        days.append(day)
    if not days:
        raise UserError(f"Column '{by.attribute}' holds no dates.")
    return bare.replace_strict(distinct, days, return_dtype=pl.Date).dt.truncate(_STEPS[by.period])


def are_strays(days: np.ndarray, texts: np.ndarray, period: Period) -> np.ndarray:
    """Of periods' first days: those far from most texts, as a placeholder such as 1970-01-01 is."""
    if not len(days):
        return np.zeros(0, bool)
    first, last = np.quantile(days, [0.1, 0.9], weights=texts, method="inverted_cdf")
    reach = _STRAY_SPANS * max(last - first, _STRAY_SPANS * MOST_DAYS[period])
    return (days < first - reach) | (days > last + reach)


def period_names(starts: pl.Series, period: Period) -> pl.Series:
    return starts.dt.strftime(_NAMES[period])


def without_time(cells: pl.Series) -> pl.Series:
    """So that a million moments become a few thousand days."""
    cell = pl.col("cell").str.strip_chars()
    seconds = cell.str.replace(_UNIX, "${1}${3}").cast(pl.Int64, strict=False)
    day = cell.str.replace(_TIME, "").str.replace(r"^(\d{4,8})[.,]\d+$", "${1}").str.strip_chars()
    return (
        cells.to_frame("cell")
        .select(
            pl.when(cell.str.contains(_UNIX))
            .then(pl.from_epoch(seconds).dt.strftime(_NAMES["day"]))
            .when(~cell.str.to_lowercase().is_in(_NO_DATE))
            .then(day)
        )
        .to_series()
    )


def _pairs(cells: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Returns the first two numbers of each date that ends in its year."""
    found = {cell: _NUMBERS.search(cell) for cell in cells}
    return {c: (int(m[1]), int(m[2])) for c, m in found.items() if m and len(m[1]) < 4}


def _order_of(cells: Sequence[str], by: By) -> DateOrder:
    pairs = _pairs(cells)
    day_first = next((cell for cell, (a, b) in pairs.items() if b <= 12 < a), None)
    month_first = next((cell for cell, (a, b) in pairs.items() if a <= 12 < b), None)
    if day_first and month_first:
        raise UserError(
            f"Column '{by.attribute}' has the day first in '{day_first}' and the month first in "
            f"'{month_first}'.\nWrite all dates one way."
        )
    unclear = [cell for cell, (a, b) in pairs.items() if a != b and by.period != "year"]
    if unclear and not day_first and not month_first:
        raise UserError(
            f"'{unclear[0]}' in column '{by.attribute}' may have the day or the month first.\n"
            "Say which: --dates day-first, or --dates month-first."
        )
    return "month-first" if month_first else "day-first"


def _check_not_half_converted(cells: Sequence[str], by: By) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves the rest."""
    left = _pairs(cells)
    converted = [int(m[3]) for c in cells if c not in left and (m := _NUMBERS.search(c))]
    if by.period == "year" or min(len(left), len(converted)) < _LEAST_SIGNS_OF_DAMAGE:
        return
    if max(converted) <= 12 < min(map(max, left.values())):
        raise UserError(
            f"A spreadsheet seems to have swapped day and month in column '{by.attribute}': only "
            f"dates like '{next(iter(left))}' are left as text.\nExport the file again from its source."
        )


def _day(cell: str, order: DateOrder, period: Period, language: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(cell)
    if _SPREADSHEET_DAY.fullmatch(cell):
        return _SPREADSHEET_START + timedelta(int(cell))
    if not (numbers := _NUMBERS.search(cell)):
        # Without a year, as in "25 de março", dateparser would take the day for one.
        has_year = re.search(r"\d{4}|\d\D+[^\W\d]+\D+\d", cell)
        return _parsed(cell, "DMY", period, language) if has_year else None
    parts = "YMD" if len(numbers[1]) == 4 else "DMY" if order == "day-first" else "MDY"
    day = _parsed(cell, parts, "day", language)
    written = (int(numbers[parts.index("M") + 1]), int(numbers[parts.index("D") + 1]))
    return day if day and (day.month, day.day) == written else None


def _parsed(cell: str, order: str, period: Period, language: str) -> date | None:
    found = _parser(order, period, language).get_date_data(_ORDINAL_SIGN.sub("", cell)).date_obj
    return found and found.date()


@cache
def _parser(order: str, period: Period, language: str) -> Any:
    """It reads no 'yesterday', and no date that lacks a part which the period needs."""
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    needed = {"year": ["year"], "month": ["year", "month"]}.get(period, ["year", "month", "day"])
    settings: Any = {"PARSERS": ["absolute-time"], "REQUIRE_PARTS": needed, "DATE_ORDER": order}
    settings |= {"PREFER_DAY_OF_MONTH": "first", "PREFER_MONTH_OF_YEAR": "first"}
    known = [language] if language in language_order else []
    languages = list(dict.fromkeys([*known, "pt", "en"]))
    return DateDataParser(
        languages, use_given_order=True, settings=settings, try_previous_locales=False
    )
