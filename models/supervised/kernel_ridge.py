"""Kernel ridge regression on any device, without forming or inverting the kernel matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..encoders.devices import to_device_tensor
from .conjugate_gradients import MatrixProduct, conjugate_gradients

_TOLERANCE = 1e-4
"""Of the residual, relative to the targets. The margins are then about that far from exact."""


class KernelOperator:
    """The linear kernel of a sparse matrix and some dense ones, each with a row for each example.

    The dense products run on `device`, and the sparse one on the CPU.
    """

    def __init__(self, sparse: Any, dense: Sequence[np.ndarray], device: torch.device) -> None:
        self.sparse = sparse
        self.dense = dense
        self.device = device

    def __call__(self, rows: np.ndarray, columns: np.ndarray) -> MatrixProduct:
        """Return the product with the block of the kernel matrix between two sets of examples."""
        row_blocks = [self._to_device(block[rows]) for block in self.dense]
        if np.array_equal(rows, columns):
            column_blocks = row_blocks
        else:
            column_blocks = [self._to_device(block[columns]) for block in self.dense]
        sparse_rows = self.sparse[rows]
        sparse_columns = self.sparse[columns].T.tocsr()

        def multiply(values: np.ndarray) -> np.ndarray:
            values = values.astype(np.float32)
            device_values = self._to_device(values)
            dense_product = device_values.new_zeros(len(rows), values.shape[1])
            for row_block, column_block in zip(row_blocks, column_blocks, strict=True):
                dense_product.addmm_(row_block, column_block.T @ device_values)
            return sparse_rows @ (sparse_columns @ values) + dense_product.cpu().numpy()

        return multiply

    def _to_device(self, values: np.ndarray) -> torch.Tensor:
        return to_device_tensor(np.ascontiguousarray(values, np.float32), self.device)


def fit_kernel_ridge(
    kernel: MatrixProduct, targets: np.ndarray, folds: np.ndarray, regularization: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fit kernel ridge regression to all examples, and once more without each fold.

    All of those models are solved together, as columns side by side.

    Args:
        kernel: The product with the examples' kernel matrix.
        targets: Shape (examples, emotions). NaN is an unknown target, which is not learned from.
        folds: Each example's fold.
        regularization: What is added to the kernel's diagonal.

    Returns:
        The dual weights of the model of all examples, and each example's margins from the model
        without its fold. Both have the shape of `targets`, and are 0 where that is NaN.
    """
    example_count = len(targets)
    distinct_folds, fold_indices = np.unique(folds, return_inverse=True)
    model_count = len(distinct_folds) + 1  # The last model leaves nothing out.
    is_known = ~np.isnan(targets)
    is_in_model = fold_indices[:, None] != np.arange(model_count)
    is_learned = (is_in_model[:, :, None] & is_known[:, None, :]).reshape(example_count, -1)

    def multiply(values: np.ndarray) -> np.ndarray:
        return (kernel(values) + regularization * values) * is_learned

    right_sides = np.tile(np.nan_to_num(targets), model_count) * is_learned
    weights = conjugate_gradients(multiply, right_sides, _TOLERANCE)
    margins = kernel(weights).reshape(example_count, model_count, -1)
    held_out_margins = np.where(is_known, margins[np.arange(example_count), fold_indices], 0)
    return weights.reshape(margins.shape)[:, -1], held_out_margins
