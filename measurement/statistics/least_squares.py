"""Weighted least squares of a value for each text on its group and its controls.

    value = the group's mean + controls @ coefficients + residual

Texts with the same group and the same controls form a *cell*, and the fit needs only each cell's
mean. The groups' means are partialled out, so a thousand groups cost no more than two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...core.ranks import dense_ranks
from .partition import Clustering, Partition, indicator_matrix

_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Covariate:
    """A control, as columns of a design matrix."""

    codes: np.ndarray
    """Each text's value, as a row of `columns`."""
    columns: np.ndarray
    """By value and term: indicators of a category, or a number."""
    reference: int | None
    """Of categories, the code of the one that has no indicator. None for a number."""


def number_cells(groups: np.ndarray, covariates: Sequence[Covariate]) -> np.ndarray:
    """Return each text's cell, numbered from 0."""
    cells = groups
    for covariate in covariates:
        cells = dense_ranks(cells.astype(np.int64) * len(covariate.columns) + covariate.codes)
    return cells


class RegressionDesign:
    """The design matrix, with a row for each cell. It serves all emotions.

    Attributes:
        cells: Each text's cell.
        cell_groups: Each cell's group.
        controls: By cell and term, dense.
        matrix: By cell, an indicator for each group and then the terms, sparse.
    """

    def __init__(self, partition: Partition, covariates: Sequence[Covariate]) -> None:
        self.partition = partition
        self.cells = number_cells(partition.groups, covariates)
        self.cell_count = int(self.cells.max()) + 1
        example_rows = np.empty(self.cell_count, int)
        example_rows[self.cells] = np.arange(len(self.cells))
        self.cell_groups = partition.groups[example_rows]
        self.controls = np.hstack([each.columns[each.codes[example_rows]] for each in covariates])
        self.indicators = indicator_matrix(self.cell_groups, partition.group_count)
        self.matrix = sparse.csr_array(sparse.hstack([self.indicators, self.controls]))
        self._shared_rows = [
            np.flatnonzero(np.bincount(each.cluster_of_text)[each.cluster_of_text] > 1)
            for each, _ in partition.signed_clusterings
        ]

    def cell_totals(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Sum a value for each of these texts within each cell."""
        return np.bincount(self.cells[rows], values, self.cell_count)

    def sandwich_meats(self, residuals: np.ndarray) -> list[np.ndarray]:
        """Return each clustering's term in the covariance of `matrix.T @ residuals`, with its sign."""
        clusterings = zip(self.partition.signed_clusterings, self._shared_rows, strict=True)
        all_squares = self.cell_totals(residuals**2)
        return [
            sign * self._meat(clustering, shared, residuals, all_squares)
            for (clustering, sign), shared in clusterings
        ]

    def _meat(
        self, clustering: Clustering, shared: np.ndarray, residuals: np.ndarray, squares: np.ndarray
    ) -> np.ndarray:
        """Return one clustering's term. `shared` are the texts whose cluster has other texts too."""
        # Most clusters have one text, and summing those by cell is much faster.
        of_lone_texts = squares - self.cell_totals(residuals[shared] ** 2, shared)
        by_cluster = sparse.csr_array(
            (residuals[shared], (clustering.clusters_of(shared), self.cells[shared])),
            (clustering.cluster_count, self.cell_count),
        )
        totals = by_cluster @ self.matrix
        lone = self.matrix.T @ sparse.diags_array(of_lone_texts) @ self.matrix
        return (totals.T @ totals + lone).toarray()


@dataclass(frozen=True)
class LeastSquaresFit:
    """A fit. Its *parameters* are each group's mean at the mean controls, and then the coefficients."""

    parameters: np.ndarray
    bread: np.ndarray
    """By parameter and column of the design: `parameters = bread @ matrix.T @ (weights * values)`."""
    covariances: list[np.ndarray]
    """The parameters' covariance, as a signed term for each clustering."""
    aliases: np.ndarray
    """By parameter: its part in each direction that the data cannot determine. A contrast of
    parameters can be estimated only if it makes these 0."""
    group_weights: np.ndarray
    offsets: np.ndarray
    """By group and term: the group's mean control minus that of all texts."""


def fit_least_squares(
    design: RegressionDesign, values: np.ndarray, weights: np.ndarray
) -> LeastSquaresFit:
    """Fit a value for each text. The weights must sum to 1, and a weight of 0 leaves a text out."""
    from statsmodels.regression.linear_model import WLS  # Slow to import.

    cell_weights = design.cell_totals(weights)
    cell_sums = design.cell_totals(weights * values)
    group_weights = design.indicators.T @ cell_weights
    inverse_weights = _inverse(group_weights)
    group_means = design.indicators.T @ cell_sums * inverse_weights
    control_means = design.indicators.T @ (design.controls * cell_weights[:, None])
    control_means *= inverse_weights[:, None]
    offsets = control_means - group_weights @ control_means

    deviations = design.controls - control_means[design.cell_groups]
    between_groups = group_weights @ offsets**2
    basis, null_space = _split_directions(deviations, cell_weights, between_groups)
    coefficients = np.zeros(len(basis))
    inverse_information = np.zeros((len(basis), len(basis)))
    if basis.size:
        outcomes = cell_sums * _inverse(cell_weights) - group_means[design.cell_groups]
        fit = WLS(outcomes, deviations @ basis, cell_weights).fit()  # pyright: ignore[reportArgumentType]
        coefficients = basis @ fit.params
        inverse_information = basis @ fit.normalized_cov_params @ basis.T

    of_coefficients = np.hstack([-inverse_information @ control_means.T, inverse_information])
    of_means = np.hstack([np.diag(inverse_weights), np.zeros_like(offsets)])
    bread = np.vstack([of_means - offsets @ of_coefficients, of_coefficients])
    fitted = group_means[design.cell_groups] + deviations @ coefficients
    meats = design.sandwich_meats(weights * (values - fitted[design.cells]))
    return LeastSquaresFit(
        parameters=np.concatenate([group_means - offsets @ coefficients, coefficients]),
        bread=bread,
        covariances=[bread @ meat @ bread.T for meat in meats],
        aliases=np.vstack([-offsets @ null_space, null_space]),
        group_weights=group_weights,
        offsets=offsets,
    )


def _split_directions(
    deviations: np.ndarray, cell_weights: np.ndarray, between_groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return bases of the directions in which the controls vary within groups, and of the others.

    statsmodels would take a direction that is only rounding noise for a real one.
    """
    information = deviations.T @ (deviations * cell_weights[:, None])
    variances = information.diagonal() + between_groups
    scales = np.sqrt(np.where(variances > _TOLERANCE**2, variances, 1))
    eigenvalues, eigenvectors = np.linalg.eigh(information / np.outer(scales, scales))
    eigenvectors[np.abs(eigenvectors) < _TOLERANCE] = 0
    directions = eigenvectors / scales[:, None]
    return directions[:, eigenvalues > _TOLERANCE], directions[:, eigenvalues <= _TOLERANCE]


def _inverse(weights: np.ndarray) -> np.ndarray:
    return np.divide(1, weights, out=np.zeros_like(weights), where=weights > 0)
