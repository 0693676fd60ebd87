"""Plutchik flowers and networks of semantic frames, each returned as SVG."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .canvas import BLUE, GREY, PURPLE, VERMILION, as_svg, new_axes, shorten
from .language import Words

WHEEL = ("joy", "trust", "fear", "surprise", "sadness", "disgust", "anger", "anticipation")
"""Plutchik's eight emotions, clockwise from the top."""
MAX_WORDS = 48
_CRITICAL_Z = 1.96
_VALENCE_COLOURS = {"positive": BLUE, "neutral": GREY, "negative": VERMILION, "contrast": PURPLE}


def flower(say: Words, z_scores: dict[str, float], z_limit: float) -> str:
    """Draw a petal for each emotion, as long as its z-score on a scale of -z_limit to z_limit.

    A grey ring covers the scores that are not significant, and a petal beyond it is filled.
    """
    axes = new_axes(2.7, 2.7, polar=True)
    axes.set(theta_direction=-1, theta_offset=np.pi / 2, ylim=(-z_limit, z_limit), yticks=[])
    circle = np.linspace(0, 2 * np.pi, 100)
    axes.fill_between(circle, -_CRITICAL_Z, _CRITICAL_Z, color=GREY, alpha=0.18, linewidth=0)
    angles = np.arange(len(WHEEL)) * np.pi / 4
    across_petal = np.linspace(-1, 1, 41)
    petal_shape = np.cos(across_petal * np.pi / 2) ** 0.7
    for angle, emotion in zip(angles, WHEEL, strict=True):
        z = z_scores[emotion]
        radii = -z_limit + (z + z_limit) * petal_shape
        fill = BLUE if z > _CRITICAL_Z else "white"
        axes.fill(angle + across_petal * np.pi / 8, radii, ec=BLUE, fc=fill, alpha=0.85)
    labels = [
        f"{say.emotion(emotion)}\n{say.format_field(z_scores[emotion], '.1f')}" for emotion in WHEEL
    ]
    axes.set_xticks(angles, labels, size=9)
    axes.tick_params(pad=9)
    axes.grid(False)
    axes.spines["polar"].set_visible(False)
    return as_svg(axes)


def network(say: Words, word: str, nodes: pl.DataFrame, edges: pl.DataFrame) -> str:
    """Draw a word's frame with its strongest words on a circle, grouped by valence."""
    ring = _words_to_draw(word, nodes)
    degrees = dict(zip(ring["node"], 90 - np.arange(len(ring)) * 360 / len(ring), strict=True))
    points = {
        node: np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
        for node, angle in degrees.items()
    }
    axes = new_axes(3.6, 3.6, aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    _draw_links(axes, edges, points)
    for node, valence in ring.select("node", "valence").rows():
        # Labels point outwards, so that none can overlap. Those on the left are turned to be upright.
        is_on_the_left = points[node][0] < -1e-6
        axes.text(
            *points[node] * 1.04,
            shorten(node, 18),
            rotation=degrees[node] + 180 if is_on_the_left else degrees[node],
            color=_VALENCE_COLOURS[valence],
            weight="bold" if node == word else "normal",
            ha="right" if is_on_the_left else "left",
            va="center",
            rotation_mode="anchor",
            size=9,
        )
    lines = [
        Line2D([], [], color=colour, label=say(f"valence.{valence}"))
        for valence, colour in _VALENCE_COLOURS.items()
    ]
    axes.legend(handles=lines, loc="upper center", bbox_to_anchor=(0.5, -0.36), ncols=4, fontsize=9)
    axes.axis("off")
    return as_svg(axes)


def _words_to_draw(word: str, nodes: pl.DataFrame) -> pl.DataFrame:
    """Return the word and its strongest neighbours, with each valence in its share of the frame."""
    others = nodes.filter(pl.col("node") != word).sort("strength", "node", descending=[True, False])
    quota = (pl.len().over("valence") * MAX_WORDS / pl.len()).ceil()
    chosen = others.filter(pl.int_range(pl.len()).over("valence") < quota)
    return pl.concat([nodes.filter(node=word), chosen.sort("valence", "node")])


def _draw_links(axes: Any, edges: pl.DataFrame, points: dict[str, np.ndarray]) -> None:
    """Draw the links between the placed words, as curves that bend towards the centre."""
    placed = list(points)
    links = edges.filter(pl.col("source").is_in(placed), pl.col("target").is_in(placed))
    max_weight = max(links["weight"], default=1)
    for link in links.iter_rows(named=True):
        start = points[link["source"]]
        end = points[link["target"]]
        curve = Path([start, (start + end) / 5, end], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        patch = PathPatch(
            curve,
            fill=False,
            color=_VALENCE_COLOURS[link["valence"]],
            linewidth=0.3 + 2.5 * (link["weight"] / max_weight) ** 0.5,
            alpha=0.3 if link["valence"] == "neutral" else 0.6,
        )
        axes.add_patch(patch)
