"""The significance level, and the few statistical functions that several features share."""

from collections.abc import Sequence

import numpy as np
from scipy import special

SIGNIFICANCE_LEVEL = 0.05
"""The significance level of every test, and one minus the confidence of every interval."""
MIN_PERIODS_FOR_TREND = 6
"""The fewest periods for a trend test. Fewer say too little about the variance around a line."""
MAX_GROUPS_FOR_ALL_PAIRS = 20
"""The most groups for which every pair of groups is compared."""
ANNOTATOR_CONTROL = "annotator"
"""In a test's column `controls`, it stands for the adjustment for annotators."""


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by the step-down method of Holm (1979), keeping their order."""
    values = np.asarray(p_values, float)
    order = np.argsort(values)
    remaining_tests = np.arange(len(values), 0, -1)
    adjusted = np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * remaining_tests)
    return np.minimum(adjusted, 1).tolist()


def clopper_pearson_interval(share: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounds of the Clopper and Pearson (1934) interval for a proportion.

    Args:
        share: The observed proportions.
        size: The sample sizes. They may be fractional, as effective sample sizes are (Korn and
            Graubard, 1998).
    """
    present = share * size
    absent = (1 - share) * size
    low = special.betaincinv(present, absent + 1, SIGNIFICANCE_LEVEL / 2)
    high = special.betaincinv(present + 1, absent, 1 - SIGNIFICANCE_LEVEL / 2)
    low = np.where(present == 0, 0, np.minimum(low, share))
    high = np.where(absent == 0, 1, high)
    return low, high
