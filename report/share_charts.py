"""Figures of corrected shares and their intervals, beside the detector's uncorrected count."""

import math
import textwrap
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Any

import numpy as np

from ..corpora.dates import MAX_DAYS_IN_PERIOD
from .canvas import BLUE, ORANGE, PALETTE, add_legend, as_svg, format_ticks, new_axes, shorten
from .chapter import Row
from .language import Words
from .share_sentences import group_name, inner_name

_MAX_TICKS = 5
_MAX_LARGE_MARKERS = 60
_MAX_PERIODS_IN_A_SMALL_FIGURE = 12
_MAX_LABEL_CHARACTERS = 60
_LABEL_WIDTH = 22
_MIN_SIZE_TO_SET_THE_AXIS = 10  # In labels for an interval, and in texts for a count.
_BAR_OFFSET = 0.19
_MARKERS = "osDvPX"  # So that lines can be told apart in print.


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
    axes.set(xlim=(0, top), ylim=(len(rows) - 0.5, -0.5), xlabel=_share_label(say, rows[0]))
    axes.set(title=emotion, ylabel=shorten(rows[0]["attribute"] or say("column.emotion")))
    format_ticks(say, axes.xaxis, as_percent=True)
    legend = _legend_entries(say, rows, corrected, uncorrected)
    add_legend(axes, legend, columns=1 if emotion else 2)
    return as_svg(axes)


def _share_label(say: Words, row: Row) -> str:
    weight = row["weight"]
    return say("figure.share.weighted", weight=shorten(weight)) if weight else say("figure.share")


def is_long_series(rows: Sequence[Row]) -> bool:
    """Return whether a time series needs the page's full width."""
    return len(rows) > _MAX_PERIODS_IN_A_SMALL_FIGURE


def time_series(
    say: Words, rows: Sequence[Row], top: float, emotion: str, events: Sequence[date]
) -> str:
    """Draw one emotion's share over time. Crossed groups get a line for each outer group."""
    is_long = is_long_series(rows)
    first = rows[0]
    period = first["period"]
    axes = new_axes(10, 2.4) if is_long else new_axes(2.9, 2)
    if first["within"]:
        series = [list(of_group) for _, of_group in groupby(rows, lambda row: row["within"])]
        names = distinct_labels([group_name(say, each[0]["within"]) for each in series])
        legend = [
            (_draw_shares(axes, each, top, colour, marker, band_opacity=0.1), name)
            for each, name, colour, marker in zip(series, names, PALETTE, _MARKERS, strict=False)
        ]
    else:
        x, detected = _with_gaps(rows, "detected_share")
        style = {"color": ORANGE, "ms": _marker_size(rows), "mfc": "white", "linewidth": 1}
        (uncorrected,) = axes.plot(x, detected, "s--", **style)
        _mark_clipped(axes, x, detected, top, ORANGE)
        corrected = _draw_shares(axes, rows, top, BLUE, "o", band_opacity=0.2)
        legend = _legend_entries(say, rows, corrected, uncorrected)

    periods = sorted({(row["starts_on"].toordinal(), inner_name(row)) for row in rows})
    step = math.ceil(len(periods) / (2 * _MAX_TICKS if is_long else _MAX_TICKS))
    axes.set_xticks(*zip(*periods[::step], strict=True), rotation=30, ha="right")
    attribute = shorten(first["attribute"])
    x_label = say("figure.periods", attribute=attribute, period=say(f"period.{period}"))
    axes.set(ylim=(0, top), title=emotion, xlabel=x_label, ylabel=_share_label(say, first))
    format_ticks(say, axes.yaxis, as_percent=True)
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


def _with_gaps(rows: Sequence[Row], *names: str) -> list[np.ndarray]:
    """Return the periods' days and some columns. A missing period is NaN, which breaks a line."""
    days = np.array([row["starts_on"].toordinal() for row in rows], float)
    gaps = np.flatnonzero(np.diff(days) > MAX_DAYS_IN_PERIOD[rows[0]["period"]]) + 1
    return [np.insert(each, gaps, np.nan) for each in (days, *(_column(rows, n) for n in names))]


def _draw_shares(
    axes: Any, rows: Sequence[Row], top: float, colour: str, marker: str, band_opacity: float
) -> Any:
    """Draw a series of shares with its intervals, and return the line."""
    x, share, low, high = _with_gaps(rows, "share", "low", "high")
    axes.fill_between(x, low, high, color=colour, alpha=band_opacity, linewidth=0)
    # A band needs two points, so a period between two gaps gets a bar for its interval.
    is_missing = np.pad(np.isnan(share), 1, constant_values=True)
    isolated = is_missing[:-2] & is_missing[2:]
    axes.vlines(x[isolated], low[isolated], high[isolated], colour, alpha=0.3, linewidth=4)
    _mark_clipped(axes, x, share, top, colour)
    return axes.plot(x, share, f"{marker}-", color=colour, ms=_marker_size(rows))[0]


def _marker_size(rows: Sequence[Row]) -> float:
    return 4 if len(rows) <= _MAX_LARGE_MARKERS else 1.5


def _mark_clipped(axes: Any, x: np.ndarray, values: np.ndarray, top: float, colour: str) -> None:
    clipped = x[_exceeds(values, top)]
    axes.plot(clipped, [top] * len(clipped), "^", color=colour, ms=5, clip_on=False)
