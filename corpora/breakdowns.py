"""A corpus's items in groups: by an attribute's values, or by period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from ..core.chunked import coded
from ..core.errors import UserError, suggest_choices
from ..core.requests import DateOrder
from .attributes import MAX_GROUPS, NO_VALUE, By
from .dates import are_strays, period_names, period_starts, without_time
from .nested import check_are_keys, holder_of, paths_in, text_at
from .queries.attributes import attribute_names, attribute_values
from .queries.versions import CorpusVersion

_CELLS_LOOKED_AT = 100
_DAYS = {"day": 1, "week": 7}


@dataclass(frozen=True)
class Breakdown:
    by: By | None
    groups: np.ndarray
    """For each item, the place of its group in `names`."""
    names: Sequence[str | None]
    starts: Sequence[date | None]

    @staticmethod
    def whole(version: CorpusVersion) -> "Breakdown":
        return Breakdown(None, np.zeros(version.texts, np.int16), [None], [None])

    @cached_property
    def times(self) -> np.ndarray:
        """Of each group, counted in periods. NaN where it is no period, or a stray one: a placeholder
        such as 1970-01-01 would decide a trend alone.
        """
        period = self.by and self.by.period

        def time(start: date) -> float:
            if period in _DAYS:
                return start.toordinal() / _DAYS[period]
            return start.year if period == "year" else start.year * 12 + start.month

        times = np.array([time(start) if start else np.nan for start in self.starts], float)
        if period:
            dated = np.flatnonzero(~np.isnan(times))
            days = np.array([start.toordinal() for start in self.starts if start])
            times[dated[are_strays(days, np.bincount(self.groups)[dated], period)]] = np.nan
        return times


def build_breakdowns(
    version: CorpusVersion, given: Sequence[str], order: DateOrder | None
) -> list[Breakdown]:
    known = attribute_names(version)
    wanted = dict.fromkeys(By.among(each.strip(), known, version.corpus) for each in given)
    return [_breakdown(version, by, order, known) for by in wanted]


def _breakdown(
    version: CorpusVersion, by: By, order: DateOrder | None, known: Sequence[str]
) -> Breakdown:
    values, codes = _one_of_each(_cells(version, by.attribute, known), by)
    check_are_keys(version.corpus, by.attribute, values.head(_CELLS_LOOKED_AT))
    if by.period:
        values = period_starts(values, by, order, version.language)
    else:
        values = values.replace(NO_VALUE, None)
    distinct = values.unique().sort(nulls_last=True)
    if len(distinct) > MAX_GROUPS:
        mend = "Take a longer period." if by.period else f"If it holds dates, write {by}:month."
        raise UserError(
            f"{by} gives {len(distinct):,} groups, over the limit of {MAX_GROUPS:,}. {mend}"
        )
    groups = (values.rank("dense").cast(pl.Int16).fill_null(len(distinct)) - 1).to_numpy()[codes]
    names = period_names(distinct, by.period) if by.period else distinct
    starts = distinct.to_list() if by.period else [None] * len(distinct)
    return Breakdown(by, groups, names.fill_null(NO_VALUE).to_list(), starts)


def _cells(version: CorpusVersion, name: str, known: Sequence[str]) -> Iterator[pl.Series]:
    """Yields an attribute's cells in chunks, or what a dotted path leads to in the records of one."""
    if name in known or not (holder := holder_of(name, known)):
        yield from attribute_values(version, name)
        return
    (attribute, path), is_found, offered = holder, False, []
    for records in attribute_values(version, attribute):
        cells = pl.Series([text_at(record, path) for record in records], dtype=pl.String)
        is_found |= cells.count() > 0
        offered = offered or paths_in(attribute, records.drop_nulls().head(_CELLS_LOOKED_AT))
        yield cells
    if not is_found:
        raise UserError(
            f"{version.corpus} has no attribute '{name}'. {suggest_choices(name, offered or known)}"
        )


def _one_of_each(chunks: Iterator[pl.Series], by: By) -> tuple[pl.Series, np.ndarray]:
    """The first cell with each value, or on each day, and each item's place among them."""
    firsts: dict[str | None, str | None] = {}

    def keys() -> Iterator[pl.Series]:
        for cells in chunks:
            own = without_time(cells) if by.period else cells
            is_first = own.is_first_distinct()
            for key, cell in zip(own.filter(is_first), cells.filter(is_first), strict=True):
                firsts.setdefault(key, cell)
            yield own

    _, codes = coded(keys())
    return pl.Series(list(firsts.values()), dtype=pl.String), codes
