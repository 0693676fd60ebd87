"""Ridge regression on many texts, in time that grows only with their number."""

from typing import Any

import numpy as np

_MOST_STEPS, _TOLERANCE = 200, 1e-3


def ridge(sparse: Any, dense: np.ndarray, targets: np.ndarray, regularization: float) -> np.ndarray:
    """The weights of the sparse columns and then of the dense ones, by conjugate gradients.
    scikit-learn's would pass over the texts for each target apart, and wants one matrix.
    """
    width, transposed = sparse.shape[1], sparse.T.tocsr()

    def gathered(values: np.ndarray) -> np.ndarray:
        return np.vstack([transposed @ values, dense.T @ values])

    residual = gathered(targets.astype(np.float32))
    weights, direction = np.zeros_like(residual), residual.copy()
    size = (residual**2).sum(axis=0)
    enough, tiny = size * _TOLERANCE**2, np.finfo(np.float32).tiny
    for _ in range(_MOST_STEPS):
        if (size <= enough).all():
            break
        pushed = gathered(sparse @ direction[:width] + dense @ direction[width:])
        pushed += regularization * direction
        step = size / np.maximum((direction * pushed).sum(axis=0), tiny)
        weights += step * direction
        residual -= step * pushed
        before, size = size, (residual**2).sum(axis=0)
        direction = residual + size / np.maximum(before, tiny) * direction
    return weights
