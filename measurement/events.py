"""The option `event`: a date at which a series of shares may have changed."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from ..core.errors import UserError
from ..core.requests import DateOrder
from ..core.statistics import MIN_PERIODS_FOR_TREND
from ..corpora.attributes import BreakdownAttribute
from ..corpora.breakdowns import Breakdown, build_breakdown
from ..corpora.dates import time_in_periods
from ..corpora.queries.attributes import attribute_names
from ..corpora.queries.versions import CorpusVersion
from .statistics.trends import split_at_events


def parse_events(given: Sequence[str], version: CorpusVersion) -> dict[str, list[date]]:
    """Parse events such as `date=2021-01-17`, and return each attribute's dates in order."""
    events: dict[str, set[date]] = {}
    for event in given:
        name, _, written = (part.strip() for part in event.rpartition("="))
        try:
            day = date.fromisoformat(written)
        except ValueError:
            day = None
        if not name or not day:
            raise UserError(
                f"'{event}' is not an event. Write an attribute and a day, as in date=2021-01-17."
            )
        by = BreakdownAttribute.parse(name, attribute_names(version), version.corpus)
        if by.period:
            raise UserError(f"Write the event without a period: {by.attribute}={day}.")
        events.setdefault(by.attribute, set()).add(day)
    return {attribute: sorted(days) for attribute, days in events.items()}


def event_times(breakdown: Breakdown, days: Sequence[date]) -> np.ndarray:
    """Return when these days begin, on the axis of a breakdown's `times`."""
    period = breakdown.by and breakdown.by.period
    assert period
    return np.array([time_in_periods(day, period) for day in days])


def check_within_series(breakdown: Breakdown, days: Sequence[date]) -> None:
    """Refuse an event that lies before or after all texts, as a mistyped year does."""
    first, last = int(np.nanargmin(breakdown.times)), int(np.nanargmax(breakdown.times))
    for day, time in zip(days, event_times(breakdown, days), strict=True):
        if not breakdown.times[first] <= time < breakdown.times[last] + 1:
            raise UserError(
                f"The event on {day} is outside the texts' dates. By {breakdown.by}, they run from "
                f"{breakdown.names[first]} to {breakdown.names[last]}."
            )


def default_series(
    version: CorpusVersion, attribute: str, days: Sequence[date], order: DateOrder | None
) -> Breakdown:
    """Group the texts by month, week or day: the longest that leaves enough periods for a test."""
    for period in ("month", "week"):
        breakdown = build_breakdown(version, BreakdownAttribute(attribute, period), order)
        check_within_series(breakdown, days)
        segments = split_at_events(breakdown.times, event_times(breakdown, days))
        if min(map(len, segments)) >= MIN_PERIODS_FOR_TREND:
            return breakdown
    return build_breakdown(version, BreakdownAttribute(attribute, "day"), order)
