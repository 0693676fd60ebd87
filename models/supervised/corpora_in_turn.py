"""Ridge regression from an earlier model, through the other corpora, to the one that leads."""

import numpy as np

from ...core.corpus import DetectionTask, Examples
from ...corpora.folds import assign_folds, example_groups
from .ridge import Fit, Kernel, Ridge

_TRUST_IN_OTHER_CORPORA = 0.6


def fit_in_turn(
    kernel: Kernel,
    hints: np.ndarray,
    trust: np.ndarray,
    examples: Examples,
    task: DetectionTask,
    regularization: float,
) -> Fit:
    """`hints` are the earlier model's margins, and `trust` says which stand for each emotion."""
    groups = example_groups(examples)
    corpora = np.zeros(len(examples), int) if examples.corpora is None else examples.corpora
    folds = assign_folds(examples.texts, examples.gold, task.emotions, groups)
    ridge = Ridge(kernel, hints, examples.gold, corpora, groups, folds, regularization)
    fit = ridge.from_hints()
    if corpora.any():
        fit = ridge.refined(fit, trust, np.flatnonzero(corpora))
        trust = np.eye(len(task.emotions)) * _TRUST_IN_OTHER_CORPORA
    return ridge.refined(fit, trust, np.flatnonzero(corpora == 0))
