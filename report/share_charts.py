"""Figures of shares: the corrected ones with their intervals, beside the detector's own count."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..corpora.dates import MOST_DAYS
from .canvas import BLUE, ORANGE, as_svg, canvas, legend, number_ticks, short
from .chapter import Row
from .language import Words

_MOST_TICKS, _MOST_MARKERS, _MOST_PERIODS_IN_A_SMALL_FIGURE = 5, 60, 12
_MOST_LABEL_CHARACTERS, _LABEL_WIDTH = 60, 22
_LEAST_TO_SET_THE_AXIS = 10  # Labels for an interval, and texts for a count.


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], float)


def _keys(say: Words, rows: Sequence[Row], corrected: Any, raw: Any) -> list[tuple[Any, str]]:
    keys = {
        "share": (corrected, say("figure.corrected")),
        "detected_share": (raw, say("figure.uncorrected")),
    }
    return [key for name, key in keys.items() if not np.isnan(_column(rows, name)).all()]


def axis_top(rows: Sequence[Row]) -> float:
    """One scale for all emotions. Small groups do not stretch it: their figures run off the axis."""
    highs = [(row["labelled"], row["high"]) for row in rows if row["high"] is not None]
    counts = [(row["texts"], row["detected_share"] or 0) for row in rows]
    top = 0.05
    for sized in filter(None, (highs, counts)):
        least = min(_LEAST_TO_SET_THE_AXIS, max(size for size, _ in sized) / 2)
        top = max(top, *(value for size, value in sized if size >= least))
    return top * 1.04


def distinct_labels(names: Sequence[str]) -> list[str]:
    """Wrapped to fit beside a bar. Names that are cut to the same words are numbered."""
    cut = [short(" ".join(name.split()), _MOST_LABEL_CHARACTERS) for name in names]
    numbered = (
        f"{own} [{cut[: at + 1].count(own)}]" if cut.count(own) > 1 else own
        for at, own in enumerate(cut)
    )
    return [textwrap.fill(name, _LABEL_WIDTH) for name in numbered]


def _beyond(values: np.ndarray, top: float) -> np.ndarray:
    return np.nan_to_num(values) > top


def bars(
    say: Words, names: Sequence[str], rows: Sequence[Row], top: float, emotion: str | None = None
) -> str:
    """A bar for each group of one emotion or, without one, for each emotion."""
    labels, places = distinct_labels(names), np.arange(len(rows))
    lines_of_text = max(label.count("\n") + 1 for label in labels)
    axes = canvas(2.4 if emotion else 4.4, 0.3 + max(0.42, 0.2 * lines_of_text) * len(rows))
    corrected = axes.barh(places - 0.19, _column(rows, "share"), 0.38, color=BLUE, alpha=0.75)
    raw = axes.barh(
        places + 0.19, _column(rows, "detected_share"), 0.3, fc="none", ec=ORANGE, hatch="////"
    )
    axes.hlines(places - 0.19, _column(rows, "low"), _column(rows, "high"), "black", linewidth=1.2)
    for name, offset, colour in (("high", -0.19, "black"), ("detected_share", 0.19, ORANGE)):
        cut = places[_beyond(_column(rows, name), top)]
        axes.plot([top] * len(cut), cut + offset, ">", color=colour, ms=5, clip_on=False)
    axes.set_yticks(places, labels)
    axes.set(xlim=(0, top), ylim=(len(rows) - 0.5, -0.5), xlabel=say("figure.share"))
    axes.set(title=emotion, ylabel=short(rows[0]["attribute"] or say("column.emotion")))
    number_ticks(say, axes.xaxis, "percent")
    legend(axes, _keys(say, rows, corrected, raw), columns=1 if emotion else 2)
    return as_svg(axes)


def is_long(rows: Sequence[Row]) -> bool:
    return len(rows) > _MOST_PERIODS_IN_A_SMALL_FIGURE


def lines(say: Words, rows: Sequence[Row], top: float, emotion: str) -> str:
    """One emotion over time. A period without texts, or without a share, breaks the line."""
    axes = canvas(10, 2.4) if is_long(rows) else canvas(2.9, 2)
    days = np.array([row["starts_on"].toordinal() for row in rows], float)
    breaks = np.flatnonzero(np.diff(days) > MOST_DAYS[rows[0]["period"]]) + 1
    at, share, low, high, detected = (
        np.insert(each, breaks, np.nan)
        for each in (
            days,
            *(_column(rows, name) for name in ("share", "low", "high", "detected_share")),
        )
    )
    size = 4 if len(rows) <= _MOST_MARKERS else 1.5
    axes.fill_between(at, low, high, color=BLUE, alpha=0.2, linewidth=0)
    around = np.pad(np.isnan(share), 1, constant_values=True)
    alone = around[:-2] & around[2:]
    axes.vlines(at[alone], low[alone], high[alone], BLUE, alpha=0.3, linewidth=4)
    (raw,) = axes.plot(at, detected, "s--", color=ORANGE, ms=size, mfc="white", linewidth=1)
    (corrected,) = axes.plot(at, share, "o-", color=BLUE, ms=size)
    for values, colour in ((detected, ORANGE), (share, BLUE)):
        cut = at[_beyond(values, top)]
        axes.plot(cut, [top] * len(cut), "^", color=colour, ms=5, clip_on=False)
    ticks = np.arange(0, len(rows), -(-len(rows) // (_MOST_TICKS * (1 + is_long(rows)))))
    axes.set_xticks(
        days[ticks], [rows[tick]["value"] for tick in ticks.tolist()], rotation=30, ha="right"
    )
    periods = say(
        "figure.periods",
        attribute=short(rows[0]["attribute"]),
        period=say(f"period.{rows[0]['period']}"),
    )
    axes.set(ylim=(0, top), title=emotion, xlabel=periods, ylabel=say("figure.share"))
    number_ticks(say, axes.yaxis, "percent")
    legend(axes, _keys(say, rows, corrected, raw), columns=1 + is_long(rows))
    return as_svg(axes)
