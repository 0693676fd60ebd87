"""The heavy algebra of kernel ridge regression, on any device."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..encoders.devices import sent

_ROWS_AT_ONCE = 1000
_COMMON = 0.04
"""A column that this share of the texts has is multiplied faster as a dense one."""
_LEAST_REGULARIZATION_IN_32_BITS = 0.1


class Likeness:
    """The products of the examples' sparse and dense features, plus a Gaussian for each of `near`."""

    def __init__(
        self,
        sparse: Any,
        dense: Sequence[np.ndarray],
        near: Sequence[np.ndarray],
        device: torch.device,
    ) -> None:
        is_common = sparse.getnnz(axis=0) > _COMMON * sparse.shape[0]
        self.rare, self.common = sparse[:, ~is_common], sparse[:, is_common]
        self.dense, self.near, self.device = dense, near, device

    def __call__(self, a: np.ndarray, b: np.ndarray) -> torch.Tensor:
        from sklearn.utils.extmath import safe_sparse_dot

        rare = safe_sparse_dot(self.rare[a], self.rare[b].T, dense_output=True)
        found, is_square = self._sent(rare), np.array_equal(a, b)
        left = self._features(a)
        right = left if is_square else self._features(b)
        for start in range(0, len(a), _ROWS_AT_ONCE):
            rows = slice(start, end := start + _ROWS_AT_ONCE)
            columns = slice(end if is_square else None)  # The other half is the same.
            found[rows, columns].addmm_(left[rows], right[columns].T)
            if is_square:
                found[:start, rows] = found[rows, :start].T
        for each in self.near:
            x, y = self._sent(each[a]), self._sent(each[b])
            found += (x @ y.T).sub_((x * x).sum(1)[:, None] / 2).sub_((y * y).sum(1) / 2).exp_()
        return found

    def _features(self, rows: np.ndarray) -> torch.Tensor:
        return self._sent(np.hstack([self.common[rows].toarray(), *(d[rows] for d in self.dense)]))

    def _sent(self, values: np.ndarray) -> torch.Tensor:
        return sent(np.ascontiguousarray(values, np.float32), self.device)


def solve(
    kernel: torch.Tensor, targets: np.ndarray, folds: np.ndarray, regularization: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's weights, and its margins from a model that has not seen its fold."""
    weights, held_out = np.zeros(targets.shape), np.zeros(targets.shape)
    if regularization < _LEAST_REGULARIZATION_IN_32_BITS:
        kernel = kernel.double()
    by_fold = np.argsort(folds, kind="stable")
    masks, which = np.unique(~np.isnan(targets.T), axis=0, return_inverse=True)
    for index, mask in enumerate(masks):
        rows = by_fold[mask[by_fold]]
        cells, chosen = np.ix_(rows, np.flatnonzero(which == index)), sent(rows, kernel.device)
        system = kernel[chosen[:, None], chosen]
        system.diagonal().add_(regularization)
        factor = torch.linalg.cholesky(system)
        del system
        solved = torch.cholesky_solve(factor.new_tensor(targets[cells]), factor)
        weights[cells] = solved.cpu().numpy()
        held_out[cells] = targets[cells] - _errors(factor, solved, folds[rows]).cpu().numpy()
    return weights, held_out


def _errors(factor: torch.Tensor, solved: torch.Tensor, folds: np.ndarray) -> torch.Tensor:
    """A fold's block of the inverse gives its errors without fitting again. The folds are sorted."""
    errors = torch.empty_like(solved)
    for start, size in zip(
        *np.unique(folds, return_index=True, return_counts=True)[1:], strict=True
    ):
        unit = torch.eye(len(factor) - start, size, dtype=factor.dtype, device=factor.device)
        part = torch.linalg.solve_triangular(factor[start:, start:], unit, upper=False)
        rows = slice(start, start + size)
        errors[rows] = torch.cholesky_solve(solved[rows], torch.linalg.cholesky(part.T @ part))
    return errors
