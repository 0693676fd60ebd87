"""The conjugate gradient method, for many linear systems at once."""

from collections.abc import Callable

import numpy as np

from ...core.errors import UserError

MatrixProduct = Callable[[np.ndarray], np.ndarray]
"""Multiplies a matrix, which need not be formed, with the given columns."""
MAX_STEPS = 3000


def conjugate_gradients(
    multiply: MatrixProduct,
    right_sides: np.ndarray,
    tolerance: float,
    *,
    refine_converged: bool = False,
) -> np.ndarray:
    """Solve `A x = b` for each column b, by conjugate gradients (Hestenes and Stiefel, 1952).

    All columns share one product with A in each step. scipy's and scikit-learn's solvers would
    pass over the features once for each column.

    Args:
        multiply: The product with A, which must be symmetric and positive definite.
        right_sides: Shape (unknowns, systems). The solutions have its shape and type.
        tolerance: The largest norm of a column's residual, relative to that of its b.
        refine_converged: Whether a column that has converged goes on improving until all have.

    Raises:
        UserError: A column has not converged after `MAX_STEPS`, or its numbers have overflowed.
    """
    solutions = np.zeros(right_sides.shape, right_sides.dtype)
    residuals = right_sides.copy()
    directions = right_sides.copy()
    squared_norms = _column_dots(residuals, residuals)
    squared_tolerances = squared_norms * tolerance**2
    for _ in range(MAX_STEPS):
        if not np.isfinite(squared_norms).all():
            break
        is_unconverged = squared_norms > squared_tolerances
        if not is_unconverged.any():
            return solutions
        is_active = is_unconverged | refine_converged
        products = multiply(directions)
        step_sizes = _ratios(squared_norms, _column_dots(directions, products), is_active)
        solutions += step_sizes * directions
        residuals -= step_sizes * products
        previous_norms = squared_norms
        squared_norms = _column_dots(residuals, residuals)
        directions = residuals + _ratios(squared_norms, previous_norms, is_active) * directions
    raise UserError("The model's weights do not settle. Raise its `regularization`.")


def _column_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _ratios(numerators: np.ndarray, denominators: np.ndarray, is_active: np.ndarray) -> np.ndarray:
    """Divide, giving 0 for a column that is inactive or is already solved exactly."""
    zeros = np.zeros_like(numerators)
    return np.divide(numerators, denominators, out=zeros, where=is_active & (denominators != 0))
