"""What all figures share."""

import io
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from .exports import NOT_XML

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


def styled() -> Any:
    return matplotlib.rc_context(STYLE)


def canvas(width: float, height: float, **options: Any) -> Any:
    return Figure(figsize=(width, height)).add_subplot(**options)


def as_svg(axes: Any) -> str:
    text = io.StringIO()
    with warnings.catch_warnings(
        action="ignore"
    ):  # The browser has the glyphs that the library lacks.
        axes.figure.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return NOT_XML.sub("?", text.getvalue())


def short(name: str, most: int = 32) -> str:
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"
