"""Choosing and laying out the figures of one measurement. `share_charts` draws them."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from . import share_charts
from .blocks import Block, Collapsible, Figure, Figures
from .canvas import PALETTE
from .chapter import Row
from .language import Words
from .share_sentences import group_name, without_outlying_periods

_MAX_BARS = 20
_MAX_OPEN_FIGURES = 12


def share_figures(
    say: Words, visible: list[Row], title: str, events: list[date]
) -> Iterator[Block]:
    """Yield one bar chart for the whole corpus, or else a figure of the groups for each emotion."""
    if not visible:
        return
    first = visible[0]
    if not first["attribute"]:
        names = [say.emotion(row["emotion"]) for row in visible]
        svg = share_charts.bar_chart(say, names, visible, share_charts.axis_top(visible))
        yield Figures([Figure(title, svg)])
        return

    groups = [row for row in visible if row["emotion"] == first["emotion"]]
    if first["period"]:
        sizes = Counter()
        for row in groups:
            sizes[row["within"]] += row["texts"]
        lines = {within for within, _ in sizes.most_common(len(PALETTE))}
        drawn = [row for row in without_outlying_periods(groups) if row["within"] in lines]
    else:
        drawn = sorted(groups, key=lambda row: -row["texts"])[:_MAX_BARS]
    drawn_values = {row["value"] for row in drawn}
    not_drawn = [
        group_name(say, row["value"]) for row in groups if row["value"] not in drawn_values
    ]
    if not_drawn:
        yield say("shares.not_drawn", groups=not_drawn)

    rows = [row for row in visible if row["value"] in drawn_values]
    top = share_charts.axis_top(rows)
    figures = [
        _emotion_figure(say, list(emotion_rows), top, title, emotion, events)
        for emotion, emotion_rows in groupby(rows, lambda row: say.emotion(row["emotion"]))
    ]
    yield Figures(figures[:_MAX_OPEN_FIGURES])
    collapsed = figures[_MAX_OPEN_FIGURES:]
    if collapsed:
        yield Collapsible(
            say("collapsed.more_emotions", count=len(collapsed)), [Figures(collapsed)]
        )


def _emotion_figure(
    say: Words, rows: list[Row], top: float, title: str, emotion: str, events: list[date]
) -> Figure:
    if rows[0]["period"]:
        svg = share_charts.time_series(say, rows, top, emotion, events)
        is_wide = share_charts.is_long_series(rows)
        return Figure(title, svg, small=True, wide=is_wide, subject=emotion)
    names = [group_name(say, row["value"]) for row in rows]
    svg = share_charts.bar_chart(say, names, rows, top, emotion)
    return Figure(title, svg, small=True, subject=emotion)
