"""Testing for a linear trend in a share, and for a change in its level and slope at an event."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .adjusted_shares import AdjustedShares
from .differences import HypothesisTests
from .time_series import MIN_PERIODS_FOR_A_SLOPE, regress_on_time


class EventEffect(NamedTuple):
    """How the line after an event differs from the line before it."""

    level: HypothesisTests
    """The gap between the two lines at the time of the event."""
    slope: HypothesisTests
    """The later slope minus the earlier one, per period."""


def share_trend(shares: AdjustedShares, times: np.ndarray) -> HypothesisTests | None:
    """Estimate and test the slope of the adjusted shares over time, as `regress_on_time` does.

    Args:
        shares: One emotion's adjusted shares, with a group for each period.
        times: Each group's time in periods, ascending. A group whose time is NaN is left out.

    Returns:
        One test, whose `value` is the change in the share per period. None with under three periods.
    """
    periods = np.flatnonzero(~np.isnan(shares.estimates.share) & ~np.isnan(times))
    if len(periods) < MIN_PERIODS_FOR_A_SLOPE:
        return None
    design = np.column_stack([np.ones(len(periods)), times[periods] - times[periods].mean()])
    return regress_on_time(shares, periods, design, [1], shortest_segment=len(periods))[0]


def event_effects(
    shares: AdjustedShares, times: np.ndarray, event_times: np.ndarray
) -> list[EventEffect]:
    """Estimate and test the changes at each event, by an interrupted time series.

    It is a segmented regression (Wagner et al., 2002). With t the time from the event to the middle
    of a period,

        adjusted share = a + b * t + after * (change in level + change in slope * t)

    Each event is fitted on the periods between the event before it and the one after it. A period
    within which an event falls is left out, since it mixes texts from both sides.

    Args:
        shares: One emotion's adjusted shares, with a group for each period.
        times: When each period begins, ascending. It ends one unit later. NaN leaves it out.
        event_times: On the same axis, ascending.

    Returns:
        The effect of each event. Its values are NaN if a side has under three periods with a share.
    """
    segments = split_at_events(
        np.where(np.isnan(shares.estimates.share), np.nan, times), event_times
    )
    return [
        _event_effect(shares, times + 0.5 - event_time, before, after)
        for event_time, (before, after) in zip(event_times, pairwise(segments), strict=True)
    ]


def split_at_events(times: np.ndarray, event_times: np.ndarray) -> list[np.ndarray]:
    """Return the periods that lie wholly before the first event, between each two, and after the last."""
    bounds = pairwise([-np.inf, *event_times, np.inf])
    return [np.flatnonzero((times >= start) & (times + 1 <= end)) for start, end in bounds]


def _event_effect(
    shares: AdjustedShares, times_since_event: np.ndarray, before: np.ndarray, after: np.ndarray
) -> EventEffect:
    shortest_segment = min(len(before), len(after))
    if shortest_segment < MIN_PERIODS_FOR_A_SLOPE:
        unknown = HypothesisTests.single(np.nan, untested_because="too few periods")
        return EventEffect(level=unknown, slope=unknown)
    periods = np.concatenate([before, after])
    times = times_since_event[periods]
    is_after = times > 0
    design = np.column_stack([np.ones(len(times)), times, is_after, is_after * times])
    return EventEffect(*regress_on_time(shares, periods, design, [2, 3], shortest_segment))
