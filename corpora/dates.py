"""Parsing dates as people write them into periods, from days to years. Times are ignored."""

import re
from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.options import option
from ..core.requests import DateOrder
from .attributes import BreakdownAttribute, Period

_TIME = (
    r"(?i)(T|,?\s+(?:(?:às|as|at|-)\s+)?|^)\d{1,2}(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d(\.\d\d)?$|h(\d\d(min)?)?\b)"
    r"(\s*[ap]\.?\s?m\b\.?|\sda\s\w+)?(\s*(?-i:Z|UTC|GMT|[A-Z]{1,3}T)\b)?(\s*[+-]\d\d?(:?\d\d)?\b)?"
    r"(\s*\([^)]*\)$)?"
)
"""A time of day, with its lead-in, its am or pm and its zone."""
_UNIX_TIME = r"^(\d{9,10})(\.\d+)?$|^(\d{10})(\d{3})+(\.0)?$"
_MISSING_VALUES = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a", "#n/d", "-")
_NUMERIC_DATE = re.compile(
    r"(?<!\d)(\d{4}|\d\d?)(?:[-/.] ?| )(\d\d?)(?:[-/.] ?| )(\d{4}|\d\d?)(?!\d)"
)
_QUARTER = re.compile(
    r"(?i)(?<![^\W\d])[qt] ?([1-4])(?!\d)|(?<!\d)([1-4])º? ?(?:q|t|tri\w*)(?![^\W\d])"
)
"""As in 2021-Q2, T2/2021, 2T2021 and "2º trimestre de 2021". dateparser takes some for February."""
_ORDINAL_SIGN = re.compile(r"(?<=\d)\.?[º°]")
_SPREADSHEET_SERIAL = re.compile(r"[2-6]\d{4}")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_PLAUSIBLE_YEARS = range(1000, 2200)
_MIN_DATES_TO_SUSPECT_A_SWAP = 3
_OUTLIER_SPANS = 5
MAX_DAYS_IN_PERIOD = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}
"""The greatest number of days in each period."""
_MONTHS_IN_PERIOD = {"month": 1, "quarter": 3, "year": 12}
_DURATIONS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_NAME_FORMATS = {
    "day": "%Y-%m-%d",
    "week": "%G-W%V",
    "month": "%Y-%m",
    "quarter": "%Y-Q%q",
    "year": "%Y",
}


def period_starts(
    cells: pl.Series, by: BreakdownAttribute, order: DateOrder | None, language: str
) -> pl.Series:
    """Return the first day of each cell's period, or null for an empty cell.

    Args:
        cells: The dates as they are written.
        by: The attribute and its period. A week starts on Monday.
        order: Whether the day or the month comes first. None infers it from all the cells.
        language: The language to try first for the names of months.
    """
    assert by.period
    dates = without_time(cells)
    distinct = dates.drop_nulls().unique(maintain_order=True).to_list()
    _check_not_half_converted(distinct, by)
    order = order or _infer_order(distinct, by)
    days = []
    for cell in distinct:
        day = _parse_date(cell, order, by.period, language)
        if not day or day.year not in _PLAUSIBLE_YEARS:
            original = cells.filter(dates == cell)[0][:60]
            reading = f", read {order}" if _leading_numbers([cell]) else ""
            raise UserError(
                f"'{original}' in column '{by.attribute}' does not give a {by.period}{reading}.\n"
                "Write dates in full, as in 2024-03-31, or leave the cell empty."
            )
        days.append(day)
    if not days:
        raise UserError(f"Column '{by.attribute}' holds no dates.")
    parsed = dates.replace_strict(distinct, days, return_dtype=pl.Date)
    return parsed.dt.truncate(_DURATIONS[by.period])


def are_outlying_periods(days: np.ndarray, text_counts: np.ndarray, period: Period) -> np.ndarray:
    """Mark the periods that are far from most texts, as a placeholder such as 1970-01-01 is.

    Args:
        days: Each period's first day, as a number of days.
        text_counts: The number of texts in each period.
        period: The kind of period.
    """
    if not len(days):
        return np.zeros(0, bool)
    first, last = np.quantile(days, [0.1, 0.9], weights=text_counts, method="inverted_cdf")
    span = max(last - first, _OUTLIER_SPANS * MAX_DAYS_IN_PERIOD[period])
    margin = _OUTLIER_SPANS * span
    return (days < first - margin) | (days > last + margin)


def period_names(starts: pl.Series, period: Period) -> pl.Series:
    """Name the periods that start on these days, as in 2024-03, 2024-W13 or 2024-Q1."""
    return starts.dt.strftime(_NAME_FORMATS[period])


def time_in_periods(day: date, period: Period) -> float:
    """Return when a day begins, on an axis whose unit is one period. Periods begin at whole numbers."""
    if period in ("day", "week"):
        return (day.toordinal() - 1) / MAX_DAYS_IN_PERIOD[period]  # The first ordinal is a Monday.
    _, days_in_month = monthrange(day.year, day.month)
    months = 12 * day.year + day.month - 1 + (day.day - 1) / days_in_month
    return months / _MONTHS_IN_PERIOD[period]


def without_time(cells: pl.Series) -> pl.Series:
    """Remove the time of day, so that a million timestamps leave a few thousand days to parse.

    A Unix time becomes an ISO date, and a marker of a missing value becomes null.
    """
    cell = pl.col("cell").str.strip_chars()
    seconds = cell.str.replace(_UNIX_TIME, "${1}${3}").cast(pl.Int64, strict=False)
    # A spreadsheet's serial number has the time as its fraction.
    day = cell.str.replace(_TIME, "").str.replace(r"^(\d{4,8})[.,]\d+$", "${1}").str.strip_chars()
    result = (
        pl.when(cell.str.contains(_UNIX_TIME))
        .then(pl.from_epoch(seconds).dt.strftime(_NAME_FORMATS["day"]))
        .when(~cell.str.to_lowercase().is_in(_MISSING_VALUES))
        .then(day)
    )
    return cells.to_frame("cell").select(result).to_series()


def _leading_numbers(cells: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Return the first two numbers of each numeric date that ends in its year."""
    numbers = {}
    for cell in cells:
        match = _NUMERIC_DATE.search(cell)
        if match and len(match[1]) < 4:
            numbers[cell] = (int(match[1]), int(match[2]))
    return numbers


def _infer_order(cells: Sequence[str], by: BreakdownAttribute) -> DateOrder:
    """Infer the order of day and month from numbers over 12, and refuse if it stays ambiguous."""
    numbers = _leading_numbers(cells).items()
    day_first = [cell for cell, (first, second) in numbers if second <= 12 < first]
    month_first = [cell for cell, (first, second) in numbers if first <= 12 < second]
    if day_first and month_first:
        raise UserError(
            f"Column '{by.attribute}' has the day first in '{day_first[0]}' and the month first in "
            f"'{month_first[0]}'.\nWrite all dates one way."
        )
    if month_first:
        return "month-first"
    ambiguous = [cell for cell, (first, second) in numbers if first != second]
    if ambiguous and not day_first and by.period != "year":
        raise UserError(
            f"'{ambiguous[0]}' in column '{by.attribute}' may have the day or the month first.\n"
            f"Say which: {option('dates', 'day-first')}, or {option('dates', 'month-first')}."
        )
    return "day-first"


def _check_not_half_converted(cells: Sequence[str], by: BreakdownAttribute) -> None:
    """Refuse a column in which a spreadsheet has swapped day and month.

    A spreadsheet that expects the other order converts the dates whose day is at most 12, and
    leaves the rest as text.
    """
    unconverted = _leading_numbers(cells)
    matches = (_NUMERIC_DATE.search(cell) for cell in cells if cell not in unconverted)
    converted_days = [int(match[3]) for match in matches if match]
    evidence = min(len(unconverted), len(converted_days))
    if by.period == "year" or evidence < _MIN_DATES_TO_SUSPECT_A_SWAP:
        return
    unconverted_days = [max(numbers) for numbers in unconverted.values()]
    if max(converted_days) <= 12 < min(unconverted_days):
        raise UserError(
            f"A spreadsheet seems to have swapped day and month in column '{by.attribute}': only "
            f"dates like '{next(iter(unconverted))}' are left as text.\n"
            "Export the file again from its source."
        )


def _parse_date(cell: str, order: DateOrder, period: Period, language: str) -> date | None:
    """Parse an ISO date, a spreadsheet's serial number, a quarter, a numeric date or one in words."""
    with suppress(ValueError):
        return date.fromisoformat(cell)
    if _SPREADSHEET_SERIAL.fullmatch(cell):
        return _SPREADSHEET_EPOCH + timedelta(int(cell))
    numbers = _NUMERIC_DATE.search(cell)
    quarter = None if numbers else _QUARTER.search(cell)
    if quarter:
        year = re.search(r"[12]\d{3}", cell)
        first_month = 3 * int(quarter[1] or quarter[2]) - 2
        is_coarse_enough = period in ("quarter", "year")
        return date(int(year[0]), first_month, 1) if year and is_coarse_enough else None
    if not numbers:
        # Without a year, as in "25 de março", dateparser would take the day for one.
        has_year = re.search(r"\d{4}|\d\D+[^\W\d]+\D+\d", cell)
        return _run_dateparser(cell, "DMY", period, language) if has_year else None
    if len(numbers[1]) == 4:
        parts = "YMD"
    elif order == "day-first":
        parts = "DMY"
    else:
        parts = "MDY"
    day = _run_dateparser(cell, parts, "day", language)
    # dateparser silently tries another order for a cell that does not fit the given one.
    written = dict(zip(parts, map(int, numbers.groups()), strict=True))
    return day if day and (day.month, day.day) == (written["M"], written["D"]) else None


def _run_dateparser(cell: str, order: str, period: Period, language: str) -> date | None:
    parser = _date_parser(order, period, language)
    moment = parser.get_date_data(_ORDINAL_SIGN.sub("", cell)).date_obj
    return moment and moment.date()


@cache
def _date_parser(order: str, period: Period, language: str) -> Any:
    """Return a parser that refuses relative dates, and dates too coarse for the period."""
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    coarse = {"year": ["year"], "quarter": ["year", "month"], "month": ["year", "month"]}
    needed = coarse.get(period, ["year", "month", "day"])
    settings: Any = {
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": needed,
        "DATE_ORDER": order,
        "PREFER_DAY_OF_MONTH": "first",
        "PREFER_MONTH_OF_YEAR": "first",
    }
    known = [language] if language in language_order else []
    languages = list(dict.fromkeys([*known, "pt", "en"]))
    return DateDataParser(
        languages, use_given_order=True, settings=settings, try_previous_locales=False
    )
