"""Figures of scores."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..core.study_spec import BASELINES
from .canvas import BLUE, GREY, PALETTE, as_svg, canvas, short

Row = dict[str, Any]


def intervals(board: list[Row]) -> str:
    axes = canvas(4.6, 0.6 + 0.32 * len(board))
    for place, row in enumerate(board):
        colour = GREY if row["detector"] in BASELINES else BLUE
        if row["macro_f1_low"] is not None:
            axes.hlines(place, row["macro_f1_low"], row["macro_f1_high"], colour, linewidth=2)
        axes.plot(
            row["macro_f1"],
            place,
            "o",
            color=colour,
            mfc=colour if row.get("tied_with_best") else "white",
            clip_on=False,
        )
    axes.set_yticks(range(len(board)), [short(row["detector"]) for row in board])
    axes.set(xlabel="macro-F1", xlim=(0, None), ylim=(len(board) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    return as_svg(axes)


def pareto_front(board: list[Row]) -> list[Row]:
    """Those that no other beats in both quality and speed, fastest first."""
    front: list[Row] = []
    for row in sorted(board, key=lambda row: (-row["texts_per_second"], -row["macro_f1"])):
        if not front or row["macro_f1"] > front[-1]["macro_f1"]:
            front.append(row)
    return front


def quality_against_speed(board: list[Row]) -> str:
    axes, front = canvas(4.2, 3), pareto_front(board)
    speeds, scores = ([row[name] for row in front] for name in ("texts_per_second", "macro_f1"))
    axes.plot(
        speeds,
        scores,
        "--",
        color=GREY,
        linewidth=1,
        marker="o",
        ms=13,
        mfc="none",
        label="Pareto front",
    )
    for row, colour, marker in zip(board, cycle(PALETTE), cycle("osD^vPX")):
        axes.plot(
            row["texts_per_second"],
            row["macro_f1"],
            marker,
            color=colour,
            label=short(row["detector"]),
        )
    speeds = [row["texts_per_second"] for row in board]
    axes.set(
        xscale="log",
        xlabel="texts a second",
        ylabel="macro-F1",
        xlim=(min(speeds) / 4, max(speeds) * 4),
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.15)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2)
    return as_svg(axes)


def precision_recall(curves: pl.DataFrame, detectors: Sequence[str], chance: float) -> str:
    axes = canvas(2.9, 2.3)
    for detector, colour, dashes in zip(detectors, PALETTE, cycle(("-", "--", "-.")), strict=False):
        if len(points := curves.filter(detector=detector).sort("recall")):
            marker = "o" if len(points) < 10 else None
            axes.plot(
                points["recall"],
                points["precision"],
                dashes,
                marker=marker,
                ms=3,
                color=colour,
                label=short(detector, 20),
            )
    axes.axhline(chance, color=GREY, linestyle=":", label="chance")
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.24), ncols=2, fontsize=8)
    return as_svg(axes)


def heatmap(
    cells: pl.DataFrame, rows: str, columns: str, value: str, order: Sequence[str] = ()
) -> str:
    """Values from 0 to 1, each written in its cell."""
    down, across = (
        sorted(set(cells[name]), key=lambda v: (order.index(v) if v in order else len(order), v))
        for name in (rows, columns)
    )
    grid = np.full((len(down), len(across)), np.nan)
    for row, column, number in cells.select(rows, columns, value).rows():
        grid[down.index(row), across.index(column)] = number
    axes = canvas(0.52 * len(across), 0.42 * len(down))
    axes.pcolormesh(grid, cmap="Blues", vmin=0, vmax=1)
    for (row, column), number in np.ndenumerate(grid):
        if not np.isnan(number):
            colour = "white" if number > 0.6 else "black"
            axes.text(
                column + 0.5,
                row + 0.5,
                f"{number:.2f}",
                ha="center",
                va="center",
                size=8,
                color=colour,
            )
    axes.set_xticks(np.arange(len(across)) + 0.5, map(short, across), rotation=40, ha="right")
    axes.set_yticks(np.arange(len(down)) + 0.5, map(short, down))
    axes.set(xlabel=columns, ylabel=rows, ylim=(len(down), 0))
    return as_svg(axes)


def ours_against_published(cells: pl.DataFrame) -> str:
    axes = canvas(3.2, 3.2)
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    for ((detector,), part), colour, marker in zip(
        cells.sort("detector").group_by("detector", maintain_order=True),
        cycle(PALETTE),
        cycle("osD^vPX"),
    ):
        axes.plot(
            part["published"], part["ours"], marker, ms=4, color=colour, label=short(detector)
        )
    axes.set(xlabel="published", ylabel="ours", xlim=(0, 1), ylim=(0, 1))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2)
    return as_svg(axes)
