import numpy as np
import pytest
from scipy import sparse

from affectbench.core.errors import UserError
from affectbench.models.students.learning import Features, fit_ridge
from affectbench.models.supervised import conjugate_gradients as solver
from affectbench.models.supervised.kernel_ridge import fit_kernel_ridge

FEATURES = np.random.default_rng(0).normal(size=(30, 20))
TARGETS = np.random.default_rng(1).normal(size=(30, 3))
MATRIX = FEATURES @ FEATURES.T + np.eye(30)


@pytest.mark.parametrize("refine_converged", [False, True])
def test_each_column_is_solved_whatever_its_scale(refine_converged):
    right_sides = TARGETS * [1e6, 1e-6, 0]
    solutions = solver.conjugate_gradients(
        MATRIX.dot, right_sides, 1e-10, refine_converged=refine_converged
    )
    np.testing.assert_allclose(solutions, np.linalg.solve(MATRIX, right_sides), rtol=1e-6)


def test_a_solve_that_does_not_converge_raises_for_blends_and_for_students(monkeypatch):
    monkeypatch.setattr(solver, "MAX_STEPS", 2)
    with pytest.raises(UserError, match="regularization"):
        fit_kernel_ridge(MATRIX.dot, TARGETS, np.arange(30) % 5, 0.5)
    with pytest.raises(UserError, match="regularization"):
        fit_ridge(Features(sparse.csr_matrix(FEATURES), FEATURES[:, :0]), TARGETS, 0.5)


def test_a_solve_that_meets_nan_raises():
    with pytest.raises(UserError, match="regularization"):
        solver.conjugate_gradients(lambda values: values * np.nan, TARGETS, 1e-4)
