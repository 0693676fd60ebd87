"""Bisection on arrays. `scipy.optimize` takes longer to import than all of a run's searches take."""

from collections.abc import Callable

import numpy as np

_STEPS = 40


def largest_where(holds: Callable[[np.ndarray], np.ndarray], limits: np.ndarray) -> np.ndarray:
    """Find the largest number from 0 to each limit for which a condition holds.

    The condition takes a number for each limit. It must hold below some point, and not above it.
    """
    low = np.zeros_like(limits)
    high = limits
    for _ in range(_STEPS):
        middle = (low + high) / 2
        is_below = holds(middle)
        low = np.where(is_below, middle, low)
        high = np.where(is_below, high, middle)
    return low
