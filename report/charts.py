"""Figures of detectors' scores, each returned as SVG."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from ..core.detections import BASELINES
from .canvas import BLUE, GREY, PALETTE, add_legend, as_svg, format_ticks, new_axes, shorten
from .chapter import Chapter, Row

_MIN_POINTS_FOR_A_BARE_LINE = 10


def _point_styles() -> Iterator[dict[str, Any]]:
    """Yield styles without end. They differ in both colour and marker, so they survive printing."""
    for colour, marker in zip(cycle(PALETTE), cycle("osD^vPX")):
        yield {"color": colour, "marker": marker, "linestyle": ""}


def score_intervals(chapter: Chapter, board: list[Row]) -> str:
    """Draw each detector's macro-F1 and interval. A filled dot marks a tie with the best."""
    axes = new_axes(3.8, 0.6 + 0.32 * len(board))
    for position, row in enumerate(board):
        colour = GREY if row["detector"] in BASELINES else BLUE
        if row["macro_f1_low"] is not None:
            axes.hlines(position, row["macro_f1_low"], row["macro_f1_high"], colour, linewidth=2)
        fill = colour if row.get("tied_with_best") else "white"
        axes.plot(row["macro_f1"], position, "o", color=colour, mfc=fill, clip_on=False)
    axes.set_yticks(range(len(board)), [shorten(chapter.label(row["detector"])) for row in board])
    axes.set(xlabel=chapter.say("column.macro_f1"), xlim=(0, None), ylim=(len(board) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    format_ticks(chapter.say, axes.xaxis)
    return as_svg(axes)


def pareto_front(board: list[Row]) -> list[Row]:
    """Return the detectors that no other beats in both macro-F1 and speed, fastest first."""
    front: list[Row] = []
    for row in sorted(board, key=lambda row: (-row["texts_per_second"], -row["macro_f1"])):
        if not front or row["macro_f1"] > front[-1]["macro_f1"]:
            front.append(row)
    return front


def quality_against_speed(chapter: Chapter, board: list[Row]) -> str:
    """Plot macro-F1 against texts per second, and connect the Pareto front."""
    say = chapter.say
    axes = new_axes(4.2, 2.8)
    front = pareto_front(board)
    front_speeds = [row["texts_per_second"] for row in front]
    front_scores = [row["macro_f1"] for row in front]
    (front_line,) = axes.plot(
        front_speeds, front_scores, "o--", color=GREY, linewidth=1, ms=13, mfc="none"
    )
    legend = []
    for row, style in zip(board, _point_styles(), strict=False):
        (point,) = axes.plot(row["texts_per_second"], row["macro_f1"], **style)
        legend.append((point, shorten(chapter.label(row["detector"]))))
    legend.append((front_line, say("figure.front")))

    speeds = [row["texts_per_second"] for row in board]
    axes.set(xscale="log", xlim=(min(speeds) / 4, max(speeds) * 4))
    axes.set(xlabel=say("column.speed"), ylabel=say("column.macro_f1"))
    axes.margins(y=0.15)
    format_ticks(say, axes.xaxis, max_ticks=None)
    format_ticks(say, axes.yaxis)
    axes.xaxis.set_minor_formatter(NullFormatter())
    add_legend(axes, legend)
    return as_svg(axes)


def precision_recall(chapter: Chapter, emotion: str, detectors: Sequence[str]) -> str:
    """Draw one emotion's precision-recall curves, with a dot at each detector's own threshold."""
    say = chapter.say
    axes = new_axes(2.7, 2.1)
    legend = []
    for detector, colour, dashes in zip(detectors, PALETTE, cycle(("-", "--", "-.")), strict=False):
        for at_threshold in chapter.where("thresholds", detector=detector, emotion=emotion):
            points = chapter.where("curves", detector=detector, emotion=emotion)
            recalls = [point["recall"] for point in points]
            precisions = [point["precision"] for point in points]
            marker = "." if len(points) < _MIN_POINTS_FOR_A_BARE_LINE else None
            (line,) = axes.plot(recalls, precisions, dashes, marker=marker, color=colour)
            legend.append((line, shorten(chapter.label(detector), 26)))
            if at_threshold["precision"] is not None:
                dot = (at_threshold["recall"], at_threshold["precision"])
                axes.plot(*dot, "o", color=colour, mec="black", clip_on=False, zorder=3)

    # Guessing at random has the emotion's prevalence as its precision.
    prevalence = next(
        row["prevalence"]
        for row in chapter.where("thresholds", emotion=emotion)
        if row["detector"] in detectors
    )
    chance_line = axes.axhline(prevalence, color=GREY, linestyle=":")
    legend.append((chance_line, say("figure.chance", share=prevalence)))
    legend.append((Line2D([], [], marker="o", color="white", mec="black"), say("figure.threshold")))
    axes.set(
        xlabel=say("metric.recall"), ylabel=say("metric.precision"), xlim=(0, 1), ylim=(0, 1.02)
    )
    for axis in (axes.xaxis, axes.yaxis):
        format_ticks(say, axis)
    add_legend(axes, legend, font_size=8)
    return as_svg(axes)


def ours_against_published(chapter: Chapter, figures: list[Row]) -> str:
    """Plot our scores against a paper's, from rows of the view `replication`."""
    say = chapter.say
    axes = new_axes(3.2, 3.2)
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    legend = []
    detectors = sorted({row["detector"] for row in figures})
    for detector, style in zip(detectors, _point_styles(), strict=False):
        rows = [row for row in figures if row["detector"] == detector]
        published = [row["published"] for row in rows]
        ours = [row["ours"] for row in rows]
        (points,) = axes.plot(published, ours, ms=4, **style)
        legend.append((points, shorten(chapter.label(detector))))
    axes.set(xlabel=say("column.published"), ylabel=say("column.ours"), xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        format_ticks(say, axis)
    add_legend(axes, legend)
    return as_svg(axes)
