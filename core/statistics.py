"""The significance level, and the few statistical functions that several features share."""

from collections.abc import Sequence

import numpy as np
from scipy import special

LEVEL = 0.05
"""Of every test, and one minus the confidence of every interval."""
LEAST_PERIODS_TO_TEST = 6
"""For a trend. Fewer tell too little of how periods vary around a line."""
MOST_GROUPS_IN_ALL_PAIRS = 20


def holm(p_values: Sequence[float]) -> list[float]:
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    corrected = np.empty(len(values))
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(corrected, 1).tolist()


def exact_interval(share: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clopper and Pearson's, for a size that need not be whole."""
    present, absent = share * size, (1 - share) * size
    low = special.betaincinv(present, absent + 1, LEVEL / 2)
    high = special.betaincinv(present + 1, absent, 1 - LEVEL / 2)
    return np.where(present == 0, 0, np.minimum(low, share)), np.where(absent == 0, 1, high)
