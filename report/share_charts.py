"""Figures of shares: the corrected ones with their intervals, beside the detector's own count."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.dates import MOST_DAYS
from .canvas import BLUE, ORANGE, as_svg, canvas, legend, number_ticks, short
from .chapter import Row
from .language import Words

_MOST_TICKS, _MOST_MARKERS = 5, 30


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows], float)


def _keys(say: Words, rows: Sequence[Row], corrected: Any, raw: Any) -> list[tuple[Any, str]]:
    keys = {
        "share": (corrected, say("figure.corrected")),
        "detected_share": (raw, say("figure.uncorrected")),
    }
    return [key for name, key in keys.items() if not np.isnan(_column(rows, name)).all()]


def bars(
    say: Words, names: Sequence[str], rows: Sequence[Row], top: float, small: bool = False
) -> str:
    axes, places = canvas(2.4 if small else 4.4, 0.3 + 0.42 * len(rows)), np.arange(len(rows))
    corrected = axes.barh(places - 0.19, _column(rows, "share"), 0.38, color=BLUE, alpha=0.75)
    raw = axes.barh(
        places + 0.19, _column(rows, "detected_share"), 0.3, fc="none", ec=ORANGE, hatch="////"
    )
    axes.hlines(places - 0.19, _column(rows, "low"), _column(rows, "high"), "black", linewidth=1.2)
    axes.set_yticks(places, [short(name, 20) for name in names])
    axes.set(xlim=(0, top * 1.04), ylim=(len(rows) - 0.5, -0.5))
    number_ticks(say, axes.xaxis, "percent")
    legend(axes, _keys(say, rows, corrected, raw), columns=1 if small else 2)
    return as_svg(axes)


def lines(say: Words, rows: Sequence[Row], top: float) -> str:
    """A period without texts, or without a share, breaks the line."""
    axes, days = canvas(2.9, 2), np.array([row["starts_on"].toordinal() for row in rows], float)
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
    (corrected,) = axes.plot(at, share, "o-", color=BLUE, ms=size, clip_on=False)
    ticks = np.arange(0, len(rows), -(-len(rows) // _MOST_TICKS))
    axes.set_xticks(
        days[ticks], [rows[tick]["value"] for tick in ticks.tolist()], rotation=30, ha="right"
    )
    axes.set(ylim=(0, top * 1.04))
    number_ticks(say, axes.yaxis, "percent")
    legend(axes, _keys(say, rows, corrected, raw), columns=1)
    return as_svg(axes)
