"""Dividing a corpus's items into groups: by an attribute's values, by range or by period."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.requests import DateOrder
from .attribute_cells import distinct_cells
from .attributes import AS_CATEGORIES, CROSSED_NAME, MAX_GROUPS, NO_VALUE, BreakdownAttribute
from .dates import are_outlying_periods, period_names, period_starts, time_in_periods
from .numbers import MAX_NUMBERS_AS_GROUPS, check_no_stray_values, parse_numbers, quantile_ranges
from .queries.attributes import attribute_names
from .queries.versions import CorpusVersion


@dataclass(frozen=True)
class Breakdown:
    """A partition of a corpus version's items into named groups."""

    by: BreakdownAttribute | None
    """None for the whole corpus as one group."""
    groups: np.ndarray
    """For each item, the index of its group in `names`."""
    names: Sequence[str | None]
    starts: Sequence[date | None]
    """For each group, the first day of its period, or None if it is not a period."""
    times: np.ndarray
    """When each group begins, on a time axis whose unit is one period.

    It is NaN for a group that is not a period, and for an outlying period: a placeholder date such
    as 1970-01-01 would decide a trend alone.
    """
    within: Sequence[str | None]
    """For each crossed group, the name of its outer group. None if the groups are not crossed."""
    columns: tuple[str, ...] = ()
    """The attributes that were read: one, or of crossed groups the outer and the inner."""
    date_order: DateOrder | None = None
    """The order of day and month that the user gave. None if it was inferred, or is not needed."""

    @staticmethod
    def whole(version: CorpusVersion) -> "Breakdown":
        """Return the breakdown that puts all items in one unnamed group."""
        groups = np.zeros(version.texts, np.int16)
        return Breakdown(None, groups, [None], [None], np.array([np.nan]), [None])


def build_breakdowns(
    version: CorpusVersion, given: Sequence[str], order: DateOrder | None
) -> list[Breakdown]:
    """Build a breakdown for each distinct grouping that the user gave, such as `date:month`.

    Args:
        version: The corpus version.
        given: The groupings, as the user wrote them.
        order: Whether the day or the month comes first in a date. None infers it from the dates.
    """
    attributes = attribute_names(version) if given else []
    groupings = dict.fromkeys(
        BreakdownAttribute.parse(name.strip(), attributes, version.corpus) for name in given
    )
    return [build_breakdown(version, by, order) for by in groupings]


def build_breakdown(
    version: CorpusVersion, by: BreakdownAttribute, order: DateOrder | None
) -> Breakdown:
    """Build one breakdown. The attribute's name must be exact, as a parsed or a stored one is.

    Raises:
        UserError: This version lacks the attribute, or its values do not allow the breakdown.
    """
    attributes = attribute_names(version)
    parts = by.crossed_parts(attributes)
    if parts:
        outer = BreakdownAttribute.parse(parts[0], attributes, version.corpus)
        return _cross(by, *(build_breakdown(version, part, order) for part in (outer, parts[1])))

    name = by.attribute if by.attribute in attributes else by.attribute.removesuffix(AS_CATEGORIES)
    cells, codes = distinct_cells(version, name, by_day=bool(by.period))
    values, names = cells.replace(NO_VALUE, None), None
    may_be_numbers = name == by.attribute and name != version.group_column
    if by.period:
        values = period_starts(cells, by, order, version.language)
    elif may_be_numbers and values.count() > MAX_NUMBERS_AS_GROUPS:
        values, names = _in_ranges(values, codes, name)
    distinct = values.unique().sort(nulls_last=True)
    if by.period:
        names = period_names(distinct, by.period)
    _check_group_count(by, len(distinct))
    # The items without a value form the last group.
    group_of_value = values.rank("dense").cast(pl.Int16).fill_null(len(distinct)) - 1
    groups = group_of_value.to_numpy()[codes]
    starts = distinct.to_list() if by.period else [None] * len(distinct)
    return Breakdown(
        by=by,
        groups=groups,
        names=(distinct if names is None else names).fill_null(NO_VALUE).to_list(),
        starts=starts,
        times=_times(by, starts, groups),
        within=[None] * len(distinct),
        columns=(name,),
        date_order=order if by.period else None,
    )


def _in_ranges(
    cells: pl.Series, codes: np.ndarray, attribute: str
) -> tuple[pl.Series, pl.Series | None]:
    """Return the index of each cell's range, and the ranges' names. Other cells come back unchanged."""
    numbers = parse_numbers(cells, attribute)
    if numbers is None:
        check_no_stray_values(cells, attribute)
    if numbers is None or numbers.drop_nulls().n_unique() <= MAX_NUMBERS_AS_GROUPS:
        return cells, None
    is_known = numbers.is_not_null().to_numpy()
    indices, names = quantile_ranges(numbers.drop_nulls().to_numpy(), np.bincount(codes)[is_known])
    ranges = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True)
    missing = [] if is_known.all() else [None]
    return ranges.scatter(np.flatnonzero(is_known), indices), pl.Series([*names, *missing])


def _check_group_count(by: BreakdownAttribute, count: int) -> None:
    if count > MAX_GROUPS:
        fix = "Take a longer period." if by.period else f"If it holds dates, write {by}:month."
        raise UserError(f"{by} gives {count:,} groups, over the limit of {MAX_GROUPS:,}. {fix}")


def _times(by: BreakdownAttribute, starts: Sequence[date | None], groups: np.ndarray) -> np.ndarray:
    times = np.full(len(starts), np.nan)
    if not by.period:
        return times
    dated = np.flatnonzero([start is not None for start in starts])
    first_days = [start for start in starts if start]
    times[dated] = [time_in_periods(start, by.period) for start in first_days]
    days = np.array([start.toordinal() for start in first_days])
    times[dated[are_outlying_periods(days, np.bincount(groups)[dated], by.period)]] = np.nan
    return times


def _cross(by: BreakdownAttribute, outer: Breakdown, inner: Breakdown) -> Breakdown:
    """Make a group of each combination that has items, in the order of the outer groups."""
    keys = outer.groups.astype(np.int32) * len(inner.names) + inner.groups
    exists = np.bincount(keys) > 0
    _check_group_count(by, int(exists.sum()))
    outer_groups, inner_groups = np.divmod(np.flatnonzero(exists), len(inner.names))
    within = [outer.names[group] for group in outer_groups]
    inner_names = [inner.names[group] for group in inner_groups]
    return Breakdown(
        by=by,
        groups=(np.cumsum(exists, dtype=np.int16) - 1)[keys],
        names=list(map(CROSSED_NAME.format, within, inner_names)),
        starts=[inner.starts[group] for group in inner_groups],
        times=inner.times[inner_groups],
        within=within,
        columns=outer.columns + inner.columns,
        date_order=outer.date_order or inner.date_order,
    )
