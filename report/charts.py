"""Figures of scores."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from ..core.detections import BASELINES
from .canvas import BLUE, GREY, PALETTE, as_svg, canvas, legend, number_ticks, short
from .chapter import Chapter, Row


def _styles() -> Iterator[dict[str, Any]]:
    return (
        {"color": c, "marker": m, "linestyle": ""} for c, m in zip(cycle(PALETTE), cycle("osD^vPX"))
    )


def intervals(chapter: Chapter, board: list[Row]) -> str:
    axes = canvas(3.8, 0.6 + 0.32 * len(board))
    for place, row in enumerate(board):
        colour = GREY if row["detector"] in BASELINES else BLUE
        if row["macro_f1_low"] is not None:
            axes.hlines(place, row["macro_f1_low"], row["macro_f1_high"], colour, linewidth=2)
        fill = colour if row.get("tied_with_best") else "white"
        axes.plot(row["macro_f1"], place, "o", color=colour, mfc=fill, clip_on=False)
    axes.set_yticks(range(len(board)), [short(chapter.label(row["detector"])) for row in board])
    axes.set(xlabel=chapter.say("column.macro_f1"), xlim=(0, None), ylim=(len(board) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    number_ticks(chapter.say, axes.xaxis)
    return as_svg(axes)


def pareto_front(board: list[Row]) -> list[Row]:
    """Those that no other beats in both quality and speed, fastest first."""
    front: list[Row] = []
    for row in sorted(board, key=lambda row: (-row["texts_per_second"], -row["macro_f1"])):
        if not front or row["macro_f1"] > front[-1]["macro_f1"]:
            front.append(row)
    return front


def quality_against_speed(chapter: Chapter, board: list[Row]) -> str:
    say, axes, front = chapter.say, canvas(4.2, 2.8), pareto_front(board)
    speeds, scores = ([row[name] for row in front] for name in ("texts_per_second", "macro_f1"))
    (line,) = axes.plot(speeds, scores, "o--", color=GREY, linewidth=1, ms=13, mfc="none")
    keys = [
        (
            axes.plot(row["texts_per_second"], row["macro_f1"], **style)[0],
            short(chapter.label(row["detector"])),
        )
        for row, style in zip(board, _styles(), strict=False)
    ]
    speeds = [row["texts_per_second"] for row in board]
    axes.set(xscale="log", xlim=(min(speeds) / 4, max(speeds) * 4))
    axes.set(xlabel=say("column.speed"), ylabel=say("column.macro_f1"))
    axes.margins(y=0.15)
    number_ticks(say, axes.xaxis, ticks=None)
    number_ticks(say, axes.yaxis)
    axes.xaxis.set_minor_formatter(NullFormatter())
    legend(axes, [*keys, (line, say("figure.front"))])
    return as_svg(axes)


def precision_recall(chapter: Chapter, emotion: str, detectors: Sequence[str]) -> str:
    say, axes, keys = chapter.say, canvas(2.7, 2.1), []
    for detector, colour, dashes in zip(detectors, PALETTE, cycle(("-", "--", "-.")), strict=False):
        for own in chapter.where("thresholds", detector=detector, emotion=emotion):
            points = chapter.where("curves", detector=detector, emotion=emotion)
            recalls, precisions = (
                [point[name] for point in points] for name in ("recall", "precision")
            )
            marker = "." if len(points) < 10 else None
            (line,) = axes.plot(recalls, precisions, dashes, marker=marker, color=colour)
            keys.append((line, short(chapter.label(detector), 26)))
            if own["precision"] is not None:
                axes.plot(
                    own["recall"],
                    own["precision"],
                    "o",
                    color=colour,
                    mec="black",
                    clip_on=False,
                    zorder=3,
                )
    chance = next(
        r["chance"]
        for r in chapter.where("thresholds", emotion=emotion)
        if r["detector"] in detectors
    )
    keys.append(
        (axes.axhline(chance, color=GREY, linestyle=":"), say("figure.chance", share=chance))
    )
    keys.append((Line2D([], [], marker="o", color="white", mec="black"), say("figure.threshold")))
    axes.set(
        xlabel=say("metric.recall"), ylabel=say("metric.precision"), xlim=(0, 1), ylim=(0, 1.02)
    )
    for axis in (axes.xaxis, axes.yaxis):
        number_ticks(say, axis)
    legend(axes, keys, size=8)
    return as_svg(axes)


def ours_against_published(chapter: Chapter, cells: list[Row]) -> str:
    say, axes, keys = chapter.say, canvas(3.2, 3.2), []
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for detector, style in zip(sorted({row["detector"] for row in cells}), _styles(), strict=False):
        own = (
            [row[name] for row in cells if row["detector"] == detector]
            for name in ("published", "ours")
        )
        keys.append((axes.plot(*own, ms=4, **style)[0], short(chapter.label(detector))))
    axes.set(xlabel=say("column.published"), ylabel=say("column.ours"), xlim=(0, 1), ylim=(0, 1))
    for axis in (axes.xaxis, axes.yaxis):
        number_ticks(say, axis)
    legend(axes, keys)
    return as_svg(axes)
