"""What all figures share."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .exports import NOT_XML
from .language import Words

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#767676",
)
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY)
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "affectbench",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@contextmanager
def styled() -> Iterator[None]:
    # The library warns of glyphs that it lacks. The browser has them.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        yield


def canvas(width: float, height: float, **options: Any) -> Any:
    return Figure(figsize=(width, height)).add_subplot(**options)


def number_ticks(say: Words, axis: Any, unit: str = "", ticks: int | None = 5) -> None:
    scale, mark = (100, "%") if unit == "percent" else (1, "")
    if ticks:
        axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda at, _: say.format_field(float(at) * scale, ".9g") + mark)
    )


def legend(axes: Any, keys: Sequence[tuple[Any, str]], columns: int = 2, size: int = 9) -> None:
    """Under the axes and their labels."""
    if keys:
        drawn = axes.get_tightbbox().transformed(axes.transAxes.inverted())
        place = {"loc": "upper center", "bbox_to_anchor": ((drawn.x0 + drawn.x1) / 2, drawn.y0)}
        axes.legend(*zip(*keys, strict=True), **place, ncols=columns, fontsize=size)


def as_svg(axes: Any) -> str:
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return NOT_XML.sub("?", text.getvalue())


def short(name: str, most: int = 32) -> str:
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"
