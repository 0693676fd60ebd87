"""Drawing texts at random, in one or several rounds, so that each text's chance stays known."""

import heapq
from dataclasses import dataclass

import numpy as np
from scipy import optimize

_LEAST_VIRAL_COPIES, _LABELS_OF_A_VIRAL_TEXT = 5, 3
_LEAST_STRETCH_ROWS, _LEAST_STRETCH = 10, 0.1


@dataclass(frozen=True)
class Pool:
    """Each array has a row for each distinct text."""

    copies: np.ndarray
    strata: np.ndarray
    """Numbered from 0."""
    chances: np.ndarray
    """Of having been drawn so far."""
    is_drawn: np.ndarray
    is_labelled: np.ndarray
    """Drawn, and back with a label."""

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.strata, values)

    def wanting(self) -> np.ndarray:
        """The strata that have no label, or texts that never had a chance."""
        lacks = (self.total(self.is_labelled) == 0) | (self.total(self.chances == 0) > 0)
        return lacks & (self.total(~self.is_drawn) > 0)


def allocate(pool: Pool, size: int) -> np.ndarray:
    """Each stratum's labels grow with the square root of its size, so that small ones get enough
    and the whole loses little. The strata that want one get theirs first.
    """
    claims, left = np.sqrt(pool.total(pool.copies)), pool.total(~pool.is_drawn)
    given, labelled = pool.wanting().astype(int), pool.total(pool.is_labelled)

    def turn(stratum: int) -> tuple[float, int]:
        return (labelled[stratum] + given[stratum] + 0.5) / claims[stratum], stratum

    waiting = sorted(map(turn, np.flatnonzero(given < left).tolist()))
    for _ in range(min(size, int(left.sum())) - given.sum()):
        _, stratum = heapq.heappop(waiting)
        given[stratum] += 1
        if given[stratum] < left[stratum]:
            heapq.heappush(waiting, turn(stratum))
    return given


def draw(pool: Pool, size: int, luck: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are drawn, and every row's chance now. `luck` is uniform between 0 and 1.

    In a stratum, the lowest chances rise first, to a level that is in proportion to a text's copies.
    """
    chances, drawn = pool.chances.astype(float), [np.array([], int)]
    order = np.argsort(pool.strata, kind="stable")
    members = np.split(order, np.cumsum(np.bincount(pool.strata))[:-1])
    for rows, count in zip(members, allocate(pool, size), strict=True):
        if count:
            before, is_left = pool.chances[rows], ~pool.is_drawn[rows]
            chances[rows] = _raised(before, pool.copies[rows], is_left, count)
            now, left = _given_left(before[is_left], chances[rows][is_left]), rows[is_left]
            with np.errstate(divide="ignore"):  # Rosén's (1997) Pareto sampling.
                ranks = luck[left] / (1 - luck[left]) * (1 - now) / now
            drawn.append(left[np.argsort(ranks)[:count]])
    return np.concatenate(drawn), chances


def _given_left(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The chance in this round of a text that was not drawn before."""
    return np.divide(after - before, 1 - before, out=np.ones(len(after)), where=before < 1)


def _raised(before: np.ndarray, copies: np.ndarray, is_left: np.ndarray, count: int) -> np.ndarray:
    def at(level: float) -> np.ndarray:
        return np.clip(level * copies, before, 1)

    def excess(level: float) -> float:
        return _given_left(before[is_left], at(level)[is_left]).sum() - count

    level = 1.0 if count >= is_left.sum() else optimize.brentq(excess, 0, 1, xtol=1e-15)
    return at(level)  # pyright: ignore[reportArgumentType]


def is_viral(copies: np.ndarray, texts: int, labels: int) -> np.ndarray:
    """Such a text weighs as much as several labels, so no other text can stand in for it."""
    return (copies >= _LEAST_VIRAL_COPIES) & (copies * labels >= _LABELS_OF_A_VIRAL_TEXT * texts)


def passed_over(is_done: np.ndarray) -> np.ndarray:
    """Of a sheet's rows, in the random order that it was written in. Stopping, or leaving a long
    stretch to someone else, keeps the rest a random sample. Other gaps may follow the labels.
    """
    gap = np.cumsum(is_done)
    lengths = np.bincount(gap, ~is_done)[gap]
    is_stretch = lengths >= max(_LEAST_STRETCH_ROWS, _LEAST_STRETCH * len(is_done))
    return ~is_done & ~is_stretch & (gap < gap[-1])


def deal(
    strata: np.ndarray,
    annotators: int,
    overlap: float,
    is_shared: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Deals texts to annotators at random, evenly within each stratum.

    Args:
        strata: Each text's stratum.
        annotators: How many there are.
        overlap: The part of the texts that all of them get, also spread evenly over the strata.
        is_shared: Texts that all of them get in any case.
        random: The source of chance.

    Returns:
        For each annotator and text, whether the annotator gets it.
    """
    order = np.lexsort((random.random(len(strata)), strata))
    # Systematic sampling along the shuffled strata.
    steps = np.floor(np.arange(len(order) + 1) * overlap + random.random())
    is_shared = is_shared.copy()
    is_shared[order] |= np.diff(steps) > 0
    rest, dealt = order[~is_shared[order]], np.tile(is_shared, (annotators, 1))
    turns = np.resize(random.permutation(annotators), len(rest))
    dealt[turns, rest] = True
    return dealt


def most_instructive(scores: np.ndarray) -> np.ndarray:
    """The rows, least sure first. Each emotion weighs the same, a rare one too, as in macro-F1."""
    chances = np.clip(scores, 0, 1)
    doubt = chances * (1 - chances)
    usual = doubt.sum(axis=0)
    return np.argsort(-(doubt / np.where(usual > 0, usual, 1)).sum(axis=1), kind="stable")
