"""Which unlabelled texts would teach a detector most."""

import numpy as np


def most_instructive(scores: np.ndarray) -> np.ndarray:
    """The rows, those first whose scores are least sure. Ties keep their order."""
    return np.argsort(-(scores * (1 - scores)).sum(axis=1), kind="stable")
