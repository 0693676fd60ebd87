"""Kernel ridge regression that starts from an earlier model, and also gives held-out margins."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...core.labels import NOT_ANNOTATED
from .algebra import Product, solve

MOST_TEXTS_AT_ONCE = 8000
"""It bounds the memory on the device. More texts are fitted in parts, which are averaged."""
_EARLIER_MARGINS_WEIGHT = 0.02
Kernel = Callable[[np.ndarray, np.ndarray], Product]
"""The likeness of the examples in these rows to those in those."""


@dataclass(frozen=True)
class Fit:
    """A text's margins are: its likeness to each example @ weights + its hints @ hint_weights + bias."""

    weights: np.ndarray
    hint_weights: np.ndarray
    bias: np.ndarray
    held_out: np.ndarray
    """Each example's margins, from a model that has not seen its fold."""


@dataclass(frozen=True)
class Ridge:
    kernel: Kernel
    hints: np.ndarray
    """For each example, the margins of a model that came ready. It may have no columns."""
    gold: np.ndarray
    corpora: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    regularization: float

    def from_hints(self) -> Fit:
        examples, hints = self.hints.shape
        return Fit(np.zeros((examples, hints)), np.eye(hints), np.zeros(hints), self.hints)

    def refined(self, earlier: Fit, trust: np.ndarray, rows: np.ndarray) -> Fit:
        """Learns, from these rows, what the earlier margins @ trust leave over. Those margins are also
        features, so that the labels can correct the trust, and a new emotion can lean on old ones.
        """
        margins = self._margins(earlier, rows)
        centre, spread = margins.mean(axis=0), np.maximum(margins.std(axis=0), 1e-3)
        prior = (margins - centre) @ trust
        features = (margins - centre) / spread * _EARLIER_MARGINS_WEIGHT**0.5
        targets = self._left_over(rows, prior)

        weights, held_out = np.zeros(prior.shape), np.zeros(prior.shape)
        shuffled = np.random.RandomState(0).permutation(len(self.gold))[self.groups[rows]]
        parts = _parts(np.argsort(shuffled, kind="stable"))
        for part in parts:
            kernel = _with_features(self.kernel(rows[part], rows[part]), features[part])
            solved = solve(kernel, targets[part], self.folds[rows[part]], self.regularization)
            weights[part], held_out[part] = solved[0] / len(parts), solved[1]

        mixing = trust + features.T @ weights / spread[:, None] * _EARLIER_MARGINS_WEIGHT**0.5
        fit = Fit(
            earlier.weights @ mixing,
            earlier.hint_weights @ mixing,
            (earlier.bias - centre) @ mixing,
            (earlier.held_out - centre) @ mixing,
        )
        fit.weights[rows] += weights
        fit.held_out[rows] = prior + held_out
        return fit

    def _margins(self, fit: Fit, rows: np.ndarray) -> np.ndarray:
        margins = self.hints[rows] @ fit.hint_weights + fit.bias
        for learned in _parts(np.flatnonzero(fit.weights.any(axis=1))):
            for part in _parts(np.arange(len(rows))):
                margins[part] += self.kernel(rows[part], learned)(fit.weights[learned])
        return margins

    def _left_over(self, rows: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Around each corpus's own mean. NaN where there is no label."""
        known = self.gold[rows] != NOT_ANNOTATED
        targets = np.where(known, self.gold[rows] - prior, 0.0)
        for corpus in np.unique(self.corpora[rows]):
            own = self.corpora[rows] == corpus
            targets[own] -= targets[own].sum(axis=0) / np.maximum(known[own].sum(axis=0), 1)
        return np.where(known, targets, np.nan)


def _with_features(kernel: Product, features: np.ndarray) -> Product:
    """By einsum, since the threads of numpy's BLAS would hold up those of torch."""
    return lambda values: (
        kernel(values) + np.einsum("ik,kj->ij", features, np.einsum("ik,ij->kj", features, values))
    )


def _parts(rows: np.ndarray) -> list[np.ndarray]:
    ends = np.linspace(0, len(rows), -(-len(rows) // MOST_TEXTS_AT_ONCE) + 1).astype(int)
    return [rows[start:end] for start, end in pairwise(ends)]
