"""A student learns its teacher's scores first, and then what the labels leave over."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ...core.corpus import DetectionTask, Examples
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ..calibration import calibrate
from ..supervised.algebra import KernelOperator
from ..supervised.corpora_in_turn import fit_in_turn
from ..thresholds import choose_thresholds
from .distillation_set import DistillationSet
from .least_squares import ridge

_HELD_OUT_EVERY = 4
_ENOUGH_EXAMPLES = 5
_REGULARIZATION_OF_LABELS = {False: 2.5, True: 10.0}
"""By whether the teacher knows them, so that the student has met most of what they say."""


@dataclass(frozen=True)
class Features:
    sparse: Any
    dense: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.sparse[rows], self.dense[rows])

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        width = self.sparse.shape[1]
        return self.sparse @ weights[:width] + self.dense @ weights[width:]


def learn(
    features: Features,
    lesson: DistillationSet,
    examples: Examples,
    task: DetectionTask,
    strength: float,
) -> dict[str, np.ndarray]:
    """`features` has the lesson's texts and then the examples. `strength` regularises the former."""
    taught, labelled = features[: len(lesson.texts)], features[len(lesson.texts) :]
    targets = lesson.targets() - lesson.targets().mean(axis=0)
    held = np.arange(len(targets)) % _HELD_OUT_EVERY == 0
    weights, without_held = (
        ridge(part.sparse, part.dense, aims, strength)
        for part, aims in ((taught, targets), (taught[~held], targets[~held]))
    )
    sources = task.sources(lesson.emotions) or {name: [name] for name in task.emotions}
    mixing = np.array([np.isin(lesson.emotions, sources.get(name, [])) for name in task.emotions]).T
    named, decided = mixing.any(axis=0), (lesson.predicted @ mixing).astype(np.int8)
    more, bias = np.zeros((len(weights), len(task.emotions))), np.zeros(len(task.emotions))
    of_examples = np.zeros((0, len(task.emotions)))
    if len(examples):
        kernel = KernelOperator(labelled.sparse, [labelled.dense], [], torch.device("cpu"))
        regularization = _REGULARIZATION_OF_LABELS[lesson.knows_the_labels]
        fit = fit_in_turn(kernel, labelled @ weights, mixing, examples, task, regularization)
        more = np.vstack([labelled.sparse.T @ fit.weights, labelled.dense.T @ fit.weights])
        mixing, bias, of_examples = fit.hint_weights, fit.bias, fit.held_out
    of_held = taught[held] @ (without_held @ mixing + more) + bias

    # The teacher stands in for the labels of an emotion that has too few.
    gold = examples.gold_to_tune_on()
    fewest = np.minimum((gold == PRESENT).sum(axis=0), (gold == ABSENT).sum(axis=0))
    stands_in = named & (fewest < _ENOUGH_EXAMPLES)
    if task.single_label:
        stands_in[:] = stands_in.all()
    gold = np.where(stands_in, NOT_ANNOTATED, gold)
    labels = np.vstack([gold, np.where(stands_in, decided[held], NOT_ANNOTATED)])
    calibration = calibrate(np.vstack([of_examples, of_held]), labels, task.single_label)
    thresholds = np.where(
        stands_in | (named & lesson.knows_the_labels),
        _as_often(calibration(of_held), decided.mean(axis=0)),
        choose_thresholds("expected-f1", calibration(of_examples), gold),
    )
    found = {"weights": (weights @ mixing + more).astype(np.float32), "bias": bias}
    return found | {"thresholds": thresholds} | calibration.arrays()


def _as_often(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The thresholds at which each emotion is found in this share of the texts."""
    found = [np.quantile(own, 1 - share) for own, share in zip(scores.T, shares, strict=True)]
    return np.select([shares == 0, shares == 1], [1, 0], found)
