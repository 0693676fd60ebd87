"""Kernel ridge regression in stages, each fitted to the residuals of the one before.

The first stage is an optional base model, such as a ready head or a student of a teacher. The next
learns from any auxiliary corpora, and the last from the leading corpus.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from ...core.corpus import DetectionTask, Examples
from ...core.labels import NOT_ANNOTATED
from ...corpora.folds import assign_folds, example_groups
from .conjugate_gradients import MatrixProduct
from .kernel_ridge import fit_kernel_ridge

MAX_TEXTS_AT_ONCE = 8000
"""It bounds the memory on the device. More texts are fitted in parts, which are averaged."""
_MARGIN_FEATURE_SCALE = 0.02**0.5
"""Scales the previous stage's standardized margins, where they serve as features."""
_AUXILIARY_CORPORA_WEIGHT = 0.6
Kernel = Callable[[np.ndarray, np.ndarray], MatrixProduct]
"""Gives the product with the block of the kernel matrix at these rows and these columns."""


@dataclass(frozen=True)
class Fit:
    """A model whose margins are `kernel @ dual_weights + base_margins @ base_weights + bias`."""

    dual_weights: np.ndarray
    """Shape (examples, emotions)."""
    base_weights: np.ndarray
    """Shape (the base model's outputs, emotions)."""
    bias: np.ndarray
    held_out_margins: np.ndarray
    """Each example's margins, from a model that has not seen its fold."""


def fit_stagewise(
    kernel: Kernel,
    base_margins: np.ndarray,
    base_mapping: np.ndarray,
    examples: Examples,
    task: DetectionTask,
    regularization: float,
) -> Fit:
    """Fit the auxiliary corpora, if there are any, and then the leading one, on top of a base model.

    Args:
        kernel: The kernel of the examples.
        base_margins: Shape (examples, outputs). Without a base model it has no columns.
        base_mapping: Shape (outputs, emotions): which of those outputs stand for each emotion.
        examples: The labelled texts. The leading corpus is number 0.
        task: The emotions to learn.
        regularization: The ridge penalty.
    """
    groups = example_groups(examples)
    corpora = np.zeros(len(examples), int) if examples.corpora is None else examples.corpora
    stages = _Stages(
        kernel=kernel,
        base_margins=base_margins,
        gold=examples.gold,
        corpora=corpora,
        groups=groups,
        folds=assign_folds(examples.texts, examples.gold, task.emotions, groups),
        regularization=regularization,
    )
    fit = stages.base_fit()
    mapping = base_mapping
    if corpora.any():
        fit = stages.refine(fit, mapping, np.flatnonzero(corpora))
        mapping = np.eye(len(task.emotions)) * _AUXILIARY_CORPORA_WEIGHT
    return stages.refine(fit, mapping, np.flatnonzero(corpora == 0))


@dataclass(frozen=True)
class _Stages:
    """The data that all stages share. Each array has a row for each example."""

    kernel: Kernel
    base_margins: np.ndarray
    gold: np.ndarray
    corpora: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    regularization: float

    def base_fit(self) -> Fit:
        """Return the model that only passes on the base model's margins."""
        output_count = self.base_margins.shape[1]
        return Fit(
            dual_weights=np.zeros(self.base_margins.shape),
            base_weights=np.eye(output_count),
            bias=np.zeros(output_count),
            held_out_margins=self.base_margins,
        )

    def refine(self, previous: Fit, mapping: np.ndarray, rows: np.ndarray) -> Fit:
        """Add a stage that learns, from these rows, the residuals of `previous margins @ mapping`.

        The previous margins are also features, so that the labels can correct the mapping, and a
        new emotion can draw on the old ones.
        """
        margins = self._margins(previous, rows)
        mean = margins.mean(axis=0)
        spread = np.maximum(margins.std(axis=0), 1e-3)
        offsets = (margins - mean) @ mapping
        features = (margins - mean) / spread * _MARGIN_FEATURE_SCALE
        weights, held_out = self._fit_in_parts(rows, features, self._residuals(rows, offsets))

        # The new stage is linear in the previous margins, so the two collapse into one model.
        mixing = mapping + features.T @ weights / spread[:, None] * _MARGIN_FEATURE_SCALE
        fit = Fit(
            dual_weights=previous.dual_weights @ mixing,
            base_weights=previous.base_weights @ mixing,
            bias=(previous.bias - mean) @ mixing,
            held_out_margins=(previous.held_out_margins - mean) @ mixing,
        )
        fit.dual_weights[rows] += weights
        fit.held_out_margins[rows] = offsets + held_out
        return fit

    def _fit_in_parts(
        self, rows: np.ndarray, features: np.ndarray, targets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the dual weights and held-out margins of an average of models of random parts."""
        weights = np.zeros(targets.shape)
        held_out = np.zeros(targets.shape)
        # Shuffling whole groups keeps near-duplicates next to each other.
        group_ranks = np.random.RandomState(0).permutation(len(self.gold))[self.groups[rows]]
        parts = _split_evenly(np.argsort(group_ranks, kind="stable"))
        for part in parts:
            kernel = _with_features(self.kernel(rows[part], rows[part]), features[part])
            part_weights, held_out[part] = fit_kernel_ridge(
                kernel, targets[part], self.folds[rows[part]], self.regularization
            )
            weights[part] = part_weights / len(parts)
        return weights, held_out

    def _margins(self, fit: Fit, rows: np.ndarray) -> np.ndarray:
        """Return a model's margins for these examples."""
        margins = self.base_margins[rows] @ fit.base_weights + fit.bias
        for support in _split_evenly(np.flatnonzero(fit.dual_weights.any(axis=1))):
            for part in _split_evenly(np.arange(len(rows))):
                margins[part] += self.kernel(rows[part], support)(fit.dual_weights[support])
        return margins

    def _residuals(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return the labels less the offsets, centred within each corpus. NaN is not annotated."""
        is_known = self.gold[rows] != NOT_ANNOTATED
        residuals = np.where(is_known, self.gold[rows] - offsets, 0.0)
        for corpus in np.unique(self.corpora[rows]):
            in_corpus = self.corpora[rows] == corpus
            label_counts = np.maximum(is_known[in_corpus].sum(axis=0), 1)
            residuals[in_corpus] -= residuals[in_corpus].sum(axis=0) / label_counts
        return np.where(is_known, residuals, np.nan)


def _with_features(kernel: MatrixProduct, features: np.ndarray) -> MatrixProduct:
    """Add the linear kernel of further features to a kernel."""

    def multiply(values: np.ndarray) -> np.ndarray:
        # einsum avoids numpy's BLAS, whose threads would hold up those of torch.
        projected = np.einsum("ik,ij->kj", features, values)
        return kernel(values) + np.einsum("ik,kj->ij", features, projected)

    return multiply


def _split_evenly(rows: np.ndarray) -> list[np.ndarray]:
    """Split rows into the fewest equal parts of at most `MAX_TEXTS_AT_ONCE`."""
    part_count = ceil(len(rows) / MAX_TEXTS_AT_ONCE)
    bounds = np.linspace(0, len(rows), part_count + 1).astype(int)
    return [rows[start:end] for start, end in pairwise(bounds)]
