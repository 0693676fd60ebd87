"""Which unlabelled texts would teach a detector most."""

import numpy as np


def most_instructive(scores: np.ndarray) -> np.ndarray:
    """The rows, least sure first. Each emotion weighs the same, a rare one too, as in macro-F1."""
    chances = np.clip(scores, 0, 1)
    doubt = chances * (1 - chances)
    usual = doubt.sum(axis=0)
    return np.argsort(-(doubt / np.where(usual > 0, usual, 1)).sum(axis=1), kind="stable")
