"""The colours, style and Matplotlib helpers that all figures share."""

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
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
GREY = "#767676"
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
def figure_style() -> Iterator[None]:
    """Apply the report's style to the figures that are drawn inside the block."""
    # Matplotlib warns of glyphs that its fonts lack, but it is the browser that draws the text.
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
        yield


def new_axes(width: float, height: float, **options: Any) -> Any:
    """Return the axes of a new figure, whose size is in inches."""
    return Figure(figsize=(width, height)).add_subplot(**options)


def format_ticks(
    say: Words, axis: Any, as_percent: bool = False, max_ticks: int | None = 5
) -> None:
    """Label an axis in the reader's number format. With `max_ticks=None`, its ticks stay in place."""

    def label(value: float, _position: int) -> str:
        if as_percent:
            return say.format_field(float(value) * 100, ".9g") + "%"
        return say.format_field(float(value), ".9g")

    if max_ticks:
        axis.set_major_locator(MaxNLocator(max_ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(label))


def add_legend(
    axes: Any, entries: Sequence[tuple[Any, str]], columns: int = 2, font_size: int = 9
) -> None:
    """Centre a legend of (artist, label) pairs under the axes and their labels."""
    if not entries:
        return
    artists, labels = zip(*entries, strict=True)
    box = axes.get_tightbbox().transformed(axes.transAxes.inverted())
    anchor = ((box.x0 + box.x1) / 2, box.y0)
    axes.legend(
        artists,
        labels,
        loc="upper center",
        bbox_to_anchor=anchor,
        ncols=columns,
        fontsize=font_size,
    )


def as_svg(axes: Any) -> str:
    """Render the axes' figure as SVG. It has no date, so that equal figures give equal files."""
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return NOT_XML.sub("?", text.getvalue())


def shorten(name: str, max_length: int = 32) -> str:
    """Replace the middle of a long name by an ellipsis."""
    if len(name) <= max_length:
        return name
    half = max_length // 2
    return f"{name[: half - 1]}…{name[-half:]}"
