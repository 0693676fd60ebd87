"""Dividing a corpus's items into groups, by an attribute's values or by period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from ..core.chunked import factorize
from ..core.errors import UserError, suggest_choices
from ..core.requests import DateOrder
from .attributes import MAX_GROUPS, NO_VALUE, BreakdownAttribute
from .dates import are_outlying_periods, period_names, period_starts, time_in_periods, without_time
from .dotted_paths import check_are_keys, paths_in, split_at_column, text_at
from .queries.attributes import attribute_names, attribute_values
from .queries.versions import CorpusVersion

_SAMPLED_CELLS = 100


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
    date_order: DateOrder | None = None
    """The order of day and month that the user gave. None if it was inferred, or is not needed."""

    @staticmethod
    def whole(version: CorpusVersion) -> "Breakdown":
        """Return the breakdown that puts all items in one unnamed group."""
        groups = np.zeros(version.texts, np.int16)
        return Breakdown(by=None, groups=groups, names=[None], starts=[None])

    @cached_property
    def times(self) -> np.ndarray:
        """When each group begins, on a time axis whose unit is one period.

        It is NaN for a group that is not a period, and for an outlying period: a placeholder date
        such as 1970-01-01 would decide a trend alone.
        """
        times = np.full(len(self.starts), np.nan)
        period = self.by and self.by.period
        if not period:
            return times
        dated = np.flatnonzero([start is not None for start in self.starts])
        starts = [start for start in self.starts if start]
        times[dated] = [time_in_periods(start, period) for start in starts]
        days = np.array([start.toordinal() for start in starts])
        text_counts = np.bincount(self.groups)[dated]
        times[dated[are_outlying_periods(days, text_counts, period)]] = np.nan
        return times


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
    return [_build_breakdown(version, by, order, attributes) for by in groupings]


def rebuild_breakdown(
    version: CorpusVersion, by: BreakdownAttribute, order: DateOrder | None
) -> Breakdown:
    """Build a breakdown that another version of the corpus had, under exactly the same name.

    Raises:
        UserError: This version lacks the attribute, or its values do not allow the breakdown.
    """
    attributes = attribute_names(version)
    if by.attribute not in attributes and not split_at_column(by.attribute, attributes):
        choices = suggest_choices(by.attribute, attributes)
        raise UserError(f"{version.corpus} has no attribute '{by.attribute}'. {choices}")
    return _build_breakdown(version, by, order, attributes)


def _build_breakdown(
    version: CorpusVersion,
    by: BreakdownAttribute,
    order: DateOrder | None,
    attributes: Sequence[str],
) -> Breakdown:
    values, codes = _distinct_values(_read_cells(version, by.attribute, attributes), by)
    check_are_keys(version.corpus, by.attribute, values.head(_SAMPLED_CELLS))
    if by.period:
        values = period_starts(values, by, order, version.language)
    else:
        values = values.replace(NO_VALUE, None)
    distinct = values.unique().sort(nulls_last=True)
    if len(distinct) > MAX_GROUPS:
        fix = "Take a longer period." if by.period else f"If it holds dates, write {by}:month."
        raise UserError(
            f"{by} gives {len(distinct):,} groups, over the limit of {MAX_GROUPS:,}. {fix}"
        )
    # The items without a value form the last group.
    group_of_value = values.rank("dense").cast(pl.Int16).fill_null(len(distinct)) - 1
    names = period_names(distinct, by.period) if by.period else distinct
    return Breakdown(
        by=by,
        groups=group_of_value.to_numpy()[codes],
        names=names.fill_null(NO_VALUE).to_list(),
        starts=distinct.to_list() if by.period else [None] * len(distinct),
        date_order=order if by.period else None,
    )


def _read_cells(
    version: CorpusVersion, name: str, attributes: Sequence[str]
) -> Iterator[pl.Series]:
    """Yield, in chunks, an attribute's cells or the values at a dotted path into its records."""
    attribute_and_path = None if name in attributes else split_at_column(name, attributes)
    if not attribute_and_path:
        yield from attribute_values(version, name)
        return
    attribute, path = attribute_and_path
    has_values = False
    suggestions = []
    for records in attribute_values(version, attribute):
        cells = pl.Series([text_at(record, path) for record in records], dtype=pl.String)
        has_values |= cells.count() > 0
        if not suggestions:
            suggestions = paths_in(attribute, records.drop_nulls().head(_SAMPLED_CELLS))
        yield cells
    if not has_values:
        choices = suggest_choices(name, suggestions or attributes)
        raise UserError(f"{version.corpus} has no attribute '{name}'. {choices}")


def _distinct_values(
    chunks: Iterator[pl.Series], by: BreakdownAttribute
) -> tuple[pl.Series, np.ndarray]:
    """Return the first cell with each distinct value, and each item's index into them.

    For a grouping by period, the cells of one day count as one value.
    """
    first_cells: dict[str | None, str | None] = {}

    def key_chunks() -> Iterator[pl.Series]:
        for cells in chunks:
            keys = without_time(cells) if by.period else cells
            is_first = keys.is_first_distinct()
            for key, cell in zip(keys.filter(is_first), cells.filter(is_first), strict=True):
                first_cells.setdefault(key, cell)
            yield keys

    _, codes = factorize(key_chunks())
    return pl.Series(list(first_cells.values()), dtype=pl.String), codes
