"""The heavy algebra of kernel ridge regression, on any device. No matrix is inverted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from ..encoders.devices import sent

Product = Callable[[np.ndarray], np.ndarray]
"""Multiplies a matrix, which need not be formed, with these columns."""
_TOLERANCE = 1e-4
"""Of the residual, against the targets. The margins are then about that far from the exact ones."""
_MOST_STEPS = 3000


class KernelOperator:
    """The products of the examples' sparse and dense features, plus a Gaussian for each of `near`."""

    def __init__(
        self,
        sparse: Any,
        dense: Sequence[np.ndarray],
        near: Sequence[np.ndarray],
        device: torch.device,
    ) -> None:
        self.sparse, self.dense, self.near, self.device = sparse, dense, near, device

    def __call__(self, a: np.ndarray, b: np.ndarray) -> Product:
        """For the matrix with these examples as its rows, and those as its columns."""
        left = [self._sent(each[a]) for each in self.dense]
        right = left if np.array_equal(a, b) else [self._sent(each[b]) for each in self.dense]
        rows, columns = self.sparse[a], self.sparse[b].T.tocsr()
        gaussians = self._gaussians(a, b) if self.near else None

        def times(values: np.ndarray) -> np.ndarray:
            given = self._sent(values := values.astype(np.float32))
            found = given.new_zeros(len(a), values.shape[1])
            for x, y in zip(left, right, strict=True):
                found.addmm_(x, y.T @ given)
            if gaussians is not None:
                found.addmm_(gaussians, given)
            return rows @ (columns @ values) + found.cpu().numpy()

        return times

    def _gaussians(self, a: np.ndarray, b: np.ndarray) -> torch.Tensor:
        found = torch.zeros(len(a), len(b), device=self.device)
        for each in self.near:
            x, y = self._sent(each[a]), self._sent(each[b])
            found += (x @ y.T).sub_((x * x).sum(1)[:, None] / 2).sub_((y * y).sum(1) / 2).exp_()
        return found

    def _sent(self, values: np.ndarray) -> torch.Tensor:
        return sent(np.ascontiguousarray(values, np.float32), self.device)


def solve(
    kernel: Product, targets: np.ndarray, folds: np.ndarray, regularization: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's weights, and its margins from a model that has not seen its fold. Both are 0
    where its target is NaN. All of those models are fitted at once, as columns side by side.
    """
    names, fold = np.unique(folds, return_inverse=True)
    models, is_known = len(names) + 1, ~np.isnan(targets)  # The last one leaves nothing out.
    learns = (fold[:, None] != np.arange(models))[:, :, None] & is_known[:, None, :]
    learns = learns.reshape(len(targets), -1)
    weights = _conjugate_gradients(
        lambda values: (kernel(values) + regularization * values) * learns,
        np.tile(np.nan_to_num(targets), models) * learns,
    )
    margins = kernel(weights).reshape(len(targets), models, -1)
    held_out = np.where(is_known, margins[np.arange(len(targets)), fold], 0)
    return weights.reshape(margins.shape)[:, -1], held_out


def _conjugate_gradients(system: Product, targets: np.ndarray) -> np.ndarray:
    """Each column is a problem of its own. scipy's would pass over the features once for each."""
    found, residual, direction = np.zeros(targets.shape), targets.copy(), targets.copy()
    left = _dot(residual, residual)
    enough = left * _TOLERANCE**2
    for _ in range(_MOST_STEPS):
        if not (goes_on := left > enough).any():
            return found
        moved = system(direction)
        step = _ratio(left, _dot(direction, moved), goes_on)
        found += step * direction
        residual -= step * moved
        before, left = left, _dot(residual, residual)
        direction = residual + _ratio(left, before, goes_on) * direction
    raise UserError("The model's weights do not settle. Raise its `regularization`.")


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)


def _ratio(a: np.ndarray, b: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.divide(a, b, out=np.zeros(len(a)), where=wanted)
