"""Whether an emotion's share differs between groups, or changes over time."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..core.significance import LEVEL
from .partition import Partition, added_up
from .shares import Shares

MOST_GROUPS_IN_ALL_PAIRS = 20
_LEAST_PERIODS = 3
_Z = float(special.ndtri(1 - LEVEL / 2))


@dataclass(frozen=True)
class Tested:
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p_value: np.ndarray


def pairs_to_test(groups: np.ndarray, texts: np.ndarray, in_time: bool) -> np.ndarray:
    """Two rows. Of many groups, each period meets the next, or each group the largest."""
    if len(groups) <= MOST_GROUPS_IN_ALL_PAIRS:
        return groups[np.array(np.triu_indices(len(groups), 1))]
    if in_time:
        return np.array([groups[:-1], groups[1:]])
    largest = groups[texts[groups].argmax()]
    return np.array([groups[groups != largest], np.full(len(groups) - 1, largest)])


def share_differences(shares: Shares, a: np.ndarray, b: np.ndarray) -> Tested:
    """A minus B, with Newcombe's (1998) interval. The p-value is the level at which it meets 0."""
    difference = shares.share[a] - shares.share[b]

    def ends(z: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        (below_a, above_a), (below_b, above_b) = _margins(shares, a, z), _margins(shares, b, z)
        unknown_a, unknown_b = shares.unknown[a], shares.unknown[b]
        share_a, share_b = shares.share[a], shares.share[b]
        return (
            difference
            - np.hypot(below_a, above_b)
            - unknown_a * share_a
            - unknown_b * (1 - share_b),
            difference
            + np.hypot(above_a, below_b)
            + unknown_a * (1 - share_a)
            + unknown_b * share_b,
        )

    inside, outside = np.full(len(a), 37.0), np.zeros(len(a))  # Beyond 37, a p-value underflows.
    for _ in range(40):
        low, high = ends(z := (inside + outside) / 2)
        differs = (low > 0) | (high < 0)
        inside, outside = np.where(differs, inside, z), np.where(differs, z, outside)
    low, high = np.clip(ends(_Z), -1, 1)
    return Tested(difference, low, high, 2 * special.ndtr(-outside))


def _margins(
    shares: Shares, groups: np.ndarray, z: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """How far Wilson's interval, corrected for continuity, reaches below and above each share."""
    share, worth = shares.share[groups], shares.worth[groups]
    pull, known = z**2 / worth, 1 - shares.unknown[groups]

    def end(side: int) -> np.ndarray:
        moved = np.clip(share + side / (2 * worth), 0, 1)
        reach = np.sqrt(pull * moved * (1 - moved) + pull**2 / 4)
        return (moved + pull / 2 + side * reach) / (1 + pull)

    return (share - end(-1)) * known, (end(1) - share) * known


def share_trend(shares: Shares, times: np.ndarray, partition: Partition) -> Tested | None:
    """The slope of a line through the shares. A group whose time is NaN has no part in it."""
    used = ~np.isnan(shares.share) & ~np.isnan(times)
    if used.sum() < _LEAST_PERIODS:
        return None
    share, size, worth = shares.share[used], shares.size[used], shares.worth[used]
    centred = times[used] - np.average(times[used], weights=size)
    pull = np.zeros(len(times))
    pull[used] = size * centred / (size * centred**2).sum()
    slope = pull[used] @ share
    # Cochran and Armitage's variance holds with few labels, the other with clusters that span periods.
    pooled = (size @ share + 1) / (size.sum() + 2)
    cells = partition.clusters
    by_cluster = added_up(
        cells.unit, cells.unit.max() + 1, lambda at: shares.errors[at] * pull[cells.group[at]]
    )
    variance = max(
        pooled * (1 - pooled) * (pull[used] ** 2 / worth).sum(),
        np.square(by_cluster, out=by_cluster).sum(),
    )
    doubt = np.abs(pull[used]) @ (shares.unknown[used] * np.maximum(share, 1 - share))
    reach = _Z * np.sqrt(variance) + doubt
    p_value = 2 * special.ndtr(-max(abs(slope) - doubt, 0) / np.sqrt(variance))
    return Tested(*np.array([[slope], [slope - reach], [slope + reach], [p_value]]))
