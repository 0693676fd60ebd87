"""Plutchik flowers and frame networks."""

import numpy as np
import polars as pl
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .canvas import BLUE, GREY, PURPLE, VERMILION, as_svg, canvas, short
from .language import Words

WHEEL = ("joy", "trust", "fear", "surprise", "sadness", "disgust", "anger", "anticipation")
_SIGNIFICANT = 1.96
_COLOURS = {"positive": BLUE, "neutral": GREY, "negative": VERMILION, "contrast": PURPLE}
MOST_WORDS = 48


def flower(say: Words, z_scores: dict[str, float], reach: float) -> str:
    """A petal's length is its z-score, on a scale from -reach to reach."""
    axes = canvas(2.7, 2.7, polar=True)
    axes.set(theta_direction=-1, theta_offset=np.pi / 2, ylim=(-reach, reach), yticks=[])
    around, along = np.linspace(0, 2 * np.pi, 100), np.linspace(-1, 1, 41)
    axes.fill_between(around, -_SIGNIFICANT, _SIGNIFICANT, color=GREY, alpha=0.18, linewidth=0)
    angles = np.arange(len(WHEEL)) * np.pi / 4
    for angle, emotion in zip(angles, WHEEL, strict=True):
        z = z_scores[emotion]
        radii = -reach + (z + reach) * np.cos(along * np.pi / 2) ** 0.7
        axes.fill(
            angle + along * np.pi / 8,
            radii,
            ec=BLUE,
            fc=BLUE if z > _SIGNIFICANT else "white",
            alpha=0.85,
        )
    axes.set_xticks(
        angles, [f"{say.emotion(e)}\n{say.format_field(z_scores[e], '.1f')}" for e in WHEEL], size=9
    )
    axes.tick_params(pad=9)
    axes.grid(False)
    axes.spines["polar"].set_visible(False)
    return as_svg(axes)


def network(say: Words, word: str, nodes: pl.DataFrame, edges: pl.DataFrame) -> str:
    """The strongest words on a circle, by valence. Labels point outwards, so none can overlap."""
    others = nodes.filter(pl.col("node") != word).sort("strength", "node", descending=[True, False])
    # A share of the places goes to each valence in proportion to its words in the whole frame.
    quota = (pl.len().over("valence") * MOST_WORDS / pl.len()).ceil()
    chosen = others.filter(pl.int_range(pl.len()).over("valence") < quota)
    ring = pl.concat([nodes.filter(node=word), chosen.sort("valence", "node")])
    angles = dict(zip(ring["node"], 90 - np.arange(len(ring)) * 360 / len(ring), strict=True))
    points = {
        node: np.array([np.cos(np.radians(a)), np.sin(np.radians(a))]) for node, a in angles.items()
    }
    axes = canvas(3.6, 3.6, aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    shown = edges.filter(pl.col("source").is_in(list(points)), pl.col("target").is_in(list(points)))
    heaviest = max(shown["weight"], default=1)
    for source, target, weight, valence in shown.select(
        "source", "target", "weight", "valence"
    ).rows():
        a, b = points[source], points[target]
        curve = Path([a, (a + b) / 5, b], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
        width, alpha = 0.3 + 2.5 * (weight / heaviest) ** 0.5, 0.3 if valence == "neutral" else 0.6
        axes.add_patch(
            PathPatch(curve, fill=False, color=_COLOURS[valence], linewidth=width, alpha=alpha)
        )
    for node, valence in ring.select("node", "valence").rows():
        left = points[node][0] < -1e-6
        style = {
            "ha": "right" if left else "left",
            "va": "center",
            "rotation_mode": "anchor",
            "size": 9,
        }
        weight = "bold" if node == word else "normal"
        axes.text(
            *points[node] * 1.04,
            short(node, 18),
            rotation=angles[node] + 180 * left,
            color=_COLOURS[valence],
            weight=weight,
            **style,
        )
    keys = [
        Line2D([], [], color=colour, label=say(f"valence.{valence}"))
        for valence, colour in _COLOURS.items()
    ]
    axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.36), ncols=4, fontsize=9)
    axes.axis("off")
    return as_svg(axes)
