"""Telling the user, before any label is back, how precise a random sample's shares will be."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.statistics import clopper_pearson_interval
from ..corpora.breakdowns import Breakdown
from ..corpora.duplicates.groups import key_groups
from .queries.population import Population, load_group_column

_DOMINANT_CLUSTER_FRACTION = 0.05


def describe_expected_precision(
    weights: np.ndarray, population: Population, breakdowns: Sequence[Breakdown]
) -> list[str]:
    """Return sentences on the margins of error that the labels alone will give.

    Args:
        weights: Each item's design weight, which is 0 unless its text is in the sample.
        population: The corpus's items.
        breakdowns: The groups that the sample is stratified by.
    """
    duplicates = population.duplicate_groups
    one_group = np.zeros(len(weights), int)
    (margin_at_half,) = _margins_of_error(0.5, weights, one_group, duplicates)
    (margin_at_tenth,) = _margins_of_error(0.1, weights, one_group, duplicates)
    messages = [
        f"With all labels back, a share near 50% is known to within {margin_at_half:.1f} "
        f"percentage points either way, and one near 10% to within {margin_at_tenth:.1f}."
    ]
    for breakdown in breakdowns:
        margins = _margins_of_error(0.5, weights, breakdown.groups, duplicates)
        smallest, largest = f"{margins.min():.1f}", f"{margins.max():.1f}"
        span = smallest if smallest == largest else f"{smallest} to {largest}"
        messages.append(f"By {breakdown.by}, that first margin is {span} points.")

    group_column = population.version.group_column
    if group_column:
        authors = key_groups(load_group_column(population.version))
        (worst_margin,) = _margins_of_error(0.5, weights, one_group, authors)
        messages.append(
            f"If the texts of each {group_column} all feel alike, it is {worst_margin:.1f} overall."
        )

    if np.bincount(duplicates).max() > max(1, _DOMINANT_CLUSTER_FRACTION * len(weights)):
        messages.append("Many texts are copies of one, which limits what more labels can add.")
    else:
        messages.append("A good detector narrows that, and four times the labels about halve it.")
    return messages


def describe_weighted_precision(
    attribute: str | None, weights: np.ndarray, probabilities: np.ndarray
) -> str:
    """Return a sentence on the margin of error of a weighted share.

    Args:
        attribute: The name of the weight.
        weights: Each distinct text's total weight.
        probabilities: Each distinct text's inclusion probability.
    """
    is_covered = probabilities > 0
    fractions, covered = weights[is_covered] / weights.sum(), probabilities[is_covered]
    inverse_size = fractions**2 @ (1 / covered - 1) + 1 / len(weights)
    low, high = clopper_pearson_interval(np.array(0.5), 1 / inverse_size)
    return (
        f"Weighted by {attribute}, a share near 50% is known to within {50 * (high - low):.1f} "
        f"points. The texts that were sure to be drawn have {fractions[covered >= 1].sum():.0%} "
        "of the weight."
    )


def _margins_of_error(
    share: float, weights: np.ndarray, groups: np.ndarray, clusters: np.ndarray
) -> np.ndarray:
    """Return half the width of each sampled group's interval, in percentage points.

    The interval is Clopper and Pearson's at the effective sample size (Kish, 1965). The items of a
    cluster are assumed to share one label, so they count as one observation with their summed
    weight. The groups come in no particular order.
    """
    items = pl.DataFrame({"group": groups, "cluster": clusters, "weight": weights})
    weight = pl.col("weight")
    cluster_weights = items.filter(weights > 0).group_by("group", "cluster").agg(weight.sum())
    by_group = cluster_weights.group_by("group").agg(size=weight.sum() ** 2 / (weight**2).sum())
    effective_sizes = by_group["size"].to_numpy()
    low, high = clopper_pearson_interval(np.full(len(effective_sizes), share), effective_sizes)
    return (high - low) * 50
