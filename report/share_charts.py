"""Figures of corrected shares and their intervals, beside the detector's uncorrected count."""

import math
import textwrap
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from ..corpora.dates import MAX_DAYS_IN_PERIOD
from .canvas import BLUE, ORANGE, add_legend, as_svg, format_ticks, new_axes, shorten
from .chapter import Row
from .language import Words

_MAX_TICKS = 5
_MAX_LARGE_MARKERS = 60
_MAX_PERIODS_IN_A_SMALL_FIGURE = 12
_MAX_LABEL_CHARACTERS = 60
_LABEL_WIDTH = 22
_MIN_SIZE_TO_SET_THE_AXIS = 10  # In labels for an interval, and in texts for a count.
_BAR_OFFSET = 0.19


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    """Return a column as floats, with NaN for None."""
    return np.array([row[name] for row in rows], float)


def _legend_entries(
    say: Words, rows: Sequence[Row], corrected: Any, uncorrected: Any
) -> list[tuple[Any, str]]:
    """Pair the two artists with their labels, and leave out one that has no data."""
    entries = {
        "share": (corrected, say("figure.corrected")),
        "detected_share": (uncorrected, say("figure.uncorrected")),
    }
    return [entry for name, entry in entries.items() if not np.isnan(_column(rows, name)).all()]


def axis_top(rows: Sequence[Row]) -> float:
    """Return one upper limit for the axes of all emotions.

    Small groups do not raise it: their noisy figures run off the axis instead.
    """
    interval_ends = [(row["labelled"], row["high"]) for row in rows if row["high"] is not None]
    counts = [(row["texts"], row["detected_share"] or 0) for row in rows]
    top = 0.05
    for sizes_and_values in (interval_ends, counts):
        if sizes_and_values:
            largest = max(size for size, _ in sizes_and_values)
            min_size = min(_MIN_SIZE_TO_SET_THE_AXIS, largest / 2)
            top = max(top, *(value for size, value in sizes_and_values if size >= min_size))
    return top * 1.04


def distinct_labels(names: Sequence[str]) -> list[str]:
    """Shorten and wrap names to fit beside a bar, and number those that become equal."""
    shortened = [shorten(" ".join(name.split()), _MAX_LABEL_CHARACTERS) for name in names]
    labels = []
    for index, name in enumerate(shortened):
        occurrence = shortened[: index + 1].count(name)
        label = f"{name} [{occurrence}]" if shortened.count(name) > 1 else name
        labels.append(textwrap.fill(label, _LABEL_WIDTH))
    return labels


def _exceeds(values: np.ndarray, top: float) -> np.ndarray:
    return np.nan_to_num(values) > top


def bar_chart(
    say: Words, names: Sequence[str], rows: Sequence[Row], top: float, emotion: str | None = None
) -> str:
    """Draw a pair of bars for each group of one emotion or, without `emotion`, for each emotion.

    An arrow marks a value above `top`, the axis's limit.
    """
    labels = distinct_labels(names)
    label_lines = max(label.count("\n") + 1 for label in labels)
    row_height = max(0.42, 0.2 * label_lines)
    axes = new_axes(2.4 if emotion else 4.4, 0.3 + row_height * len(rows))
    positions = np.arange(len(rows))
    upper = positions - _BAR_OFFSET
    lower = positions + _BAR_OFFSET
    detected = _column(rows, "detected_share")
    high = _column(rows, "high")
    corrected = axes.barh(upper, _column(rows, "share"), 0.38, color=BLUE, alpha=0.75)
    uncorrected = axes.barh(lower, detected, 0.3, fc="none", ec=ORANGE, hatch="////")
    axes.hlines(upper, _column(rows, "low"), high, "black", linewidth=1.2)
    for values, bars, colour in ((high, upper, "black"), (detected, lower, ORANGE)):
        clipped = bars[_exceeds(values, top)]
        axes.plot([top] * len(clipped), clipped, ">", color=colour, ms=5, clip_on=False)
    axes.set_yticks(positions, labels)
    axes.set(xlim=(0, top), ylim=(len(rows) - 0.5, -0.5), xlabel=say("figure.share"))
    axes.set(title=emotion, ylabel=shorten(rows[0]["attribute"] or say("column.emotion")))
    format_ticks(say, axes.xaxis, as_percent=True)
    legend = _legend_entries(say, rows, corrected, uncorrected)
    add_legend(axes, legend, columns=1 if emotion else 2)
    return as_svg(axes)


def is_long_series(rows: Sequence[Row]) -> bool:
    """Return whether a time series needs the page's full width."""
    return len(rows) > _MAX_PERIODS_IN_A_SMALL_FIGURE


def time_series(
    say: Words, rows: Sequence[Row], top: float, emotion: str, events: Sequence[date]
) -> str:
    """Draw one emotion's share over time. A period without texts or a share breaks the line."""
    is_long = is_long_series(rows)
    period = rows[0]["period"]
    axes = new_axes(10, 2.4) if is_long else new_axes(2.9, 2)
    days = np.array([row["starts_on"].toordinal() for row in rows], float)
    # Matplotlib breaks a line at NaN.
    gaps = np.flatnonzero(np.diff(days) > MAX_DAYS_IN_PERIOD[period]) + 1
    x = np.insert(days, gaps, np.nan)
    share, low, high, detected = (
        np.insert(_column(rows, name), gaps, np.nan)
        for name in ("share", "low", "high", "detected_share")
    )

    axes.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0)
    # A band needs two points, so a period between two gaps gets a bar for its interval.
    is_missing = np.pad(np.isnan(share), 1, constant_values=True)
    isolated = is_missing[:-2] & is_missing[2:]
    axes.vlines(x[isolated], low[isolated], high[isolated], BLUE, alpha=0.3, linewidth=4)
    size = 4 if len(rows) <= _MAX_LARGE_MARKERS else 1.5
    (uncorrected,) = axes.plot(x, detected, "s--", color=ORANGE, ms=size, mfc="white", linewidth=1)
    (corrected,) = axes.plot(x, share, "o-", color=BLUE, ms=size)
    for values, colour in ((detected, ORANGE), (share, BLUE)):
        clipped = x[_exceeds(values, top)]
        axes.plot(clipped, [top] * len(clipped), "^", color=colour, ms=5, clip_on=False)

    max_ticks = 2 * _MAX_TICKS if is_long else _MAX_TICKS
    step = math.ceil(len(rows) / max_ticks)
    axes.set_xticks(days[::step], [row["value"] for row in rows[::step]], rotation=30, ha="right")
    attribute = shorten(rows[0]["attribute"])
    x_label = say("figure.periods", attribute=attribute, period=say(f"period.{period}"))
    axes.set(ylim=(0, top), title=emotion, xlabel=x_label, ylabel=say("figure.share"))
    format_ticks(say, axes.yaxis, as_percent=True)
    legend = _legend_entries(say, rows, corrected, uncorrected)
    # A period is drawn at its first day, so an event on that day belongs half a period earlier.
    half_period = MAX_DAYS_IN_PERIOD[period] / 2
    lines = [
        axes.axvline(day.toordinal() - half_period, color="black", linestyle=":") for day in events
    ]
    if lines:
        legend.append(
            (lines[0], say("figure.events", days=[say.format_field(day, "") for day in events]))
        )
    add_legend(axes, legend, columns=len(legend) if is_long else 1)
    return as_svg(axes)
