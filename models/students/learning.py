"""Fitting a student: first to its teacher's scores, and then to the residuals on any labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ...core.corpus import DetectionTask, Examples
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ..calibration import Calibration, calibrate
from ..supervised.conjugate_gradients import conjugate_gradients
from ..supervised.kernel_ridge import KernelOperator
from ..supervised.stagewise import fit_stagewise
from ..thresholds import choose_thresholds
from .distillation_set import DistillationSet

_TOLERANCE = 1e-3
_HOLD_OUT_EVERY = 4
_MIN_LABELS_OF_EACH_CLASS = 5
_LABEL_REGULARIZATION = 2.5
_KNOWN_LABEL_REGULARIZATION = 10.0
"""For labels that the teacher was trained on, as its scores already carry most of what they say."""


@dataclass(frozen=True)
class Features:
    """A matrix with a row for each text: sparse columns first, and then dense ones."""

    sparse: Any
    dense: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(self.sparse[rows], self.dense[rows])

    def __matmul__(self, weights: np.ndarray) -> np.ndarray:
        sparse_width = self.sparse.shape[1]
        return self.sparse @ weights[:sparse_width] + self.dense @ weights[sparse_width:]


@dataclass(frozen=True)
class Student:
    """A linear model whose scores are `calibration(features @ weights + bias)`."""

    weights: np.ndarray
    bias: np.ndarray
    calibration: Calibration
    thresholds: np.ndarray


@dataclass(frozen=True)
class _Correction:
    """What the labels change: margins become `distilled margins @ mixing + features @ weights + bias`."""

    mixing: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    held_out_margins: np.ndarray
    """Each labelled text's margins, from a model that has not seen its fold."""


def fit_student(
    features: Features,
    distillation_set: DistillationSet,
    examples: Examples,
    task: DetectionTask,
    regularization: float,
) -> Student:
    """Fit a student to its teacher's scores and to any labelled examples.

    Args:
        features: The rows of the distillation set's texts, and then those of the examples.
        distillation_set: The texts with the teacher's predictions.
        examples: The labelled texts. There may be none.
        task: The emotions that the student is to name.
        regularization: The ridge penalty for fitting the teacher's scores.
    """
    unlabelled = features[: len(distillation_set.texts)]
    labelled = features[len(distillation_set.texts) :]
    targets = distillation_set.targets()
    targets = targets - targets.mean(axis=0)
    weights = fit_ridge(unlabelled, targets, regularization)

    mapping = _emotion_mapping(distillation_set.emotions, task)
    correction = _fit_labels(
        labelled, weights, mapping, examples, task, distillation_set.knows_the_labels
    )

    # Tuning needs margins of unseen texts, so a second model goes without some of the set.
    is_held_out = np.arange(len(targets)) % _HOLD_OUT_EVERY == 0
    partial_weights = fit_ridge(unlabelled[~is_held_out], targets[~is_held_out], regularization)
    partial_weights = partial_weights @ correction.mixing + correction.weights
    calibration, thresholds = _tune(
        labelled_margins=correction.held_out_margins,
        gold=examples.calibration_labels(),
        unlabelled_margins=unlabelled[is_held_out] @ partial_weights + correction.bias,
        is_held_out=is_held_out,
        distillation_set=distillation_set,
        mapping=mapping,
        single_label=task.single_label,
    )
    weights = (weights @ correction.mixing + correction.weights).astype(np.float32)
    return Student(weights, correction.bias, calibration, thresholds)


def fit_ridge(features: Features, targets: np.ndarray, regularization: float) -> np.ndarray:
    """Return the weights of ridge regression, of shape (features, targets).

    It solves the normal equations without forming them, so a step is linear in the number of texts.
    """
    transposed = features.sparse.T.tocsr()

    def multiply_transposed(values: np.ndarray) -> np.ndarray:
        return np.vstack([transposed @ values, features.dense.T @ values])

    def multiply(weights: np.ndarray) -> np.ndarray:
        product = multiply_transposed(features @ weights)
        product += regularization * weights
        return product

    right_sides = multiply_transposed(targets.astype(np.float32))
    return conjugate_gradients(multiply, right_sides, _TOLERANCE, refine_converged=True)


def _emotion_mapping(teacher_emotions: tuple[str, ...], task: DetectionTask) -> np.ndarray:
    """Return whether each of the teacher's emotions (rows) stands for each of the task's."""
    sources = task.group_members_among(teacher_emotions) or {
        emotion: [emotion] for emotion in task.emotions
    }
    columns = [np.isin(teacher_emotions, sources.get(emotion, [])) for emotion in task.emotions]
    return np.array(columns).T


def _fit_labels(
    labelled: Features,
    distilled_weights: np.ndarray,
    mapping: np.ndarray,
    examples: Examples,
    task: DetectionTask,
    teacher_knows_the_labels: bool,
) -> _Correction:
    """Fit the distilled model's residuals on the examples. Without any, only map the emotions."""
    emotion_count = len(task.emotions)
    if not len(examples):
        return _Correction(
            mixing=mapping,
            weights=np.zeros((len(distilled_weights), emotion_count)),
            bias=np.zeros(emotion_count),
            held_out_margins=np.zeros((0, emotion_count)),
        )
    kernel = KernelOperator(labelled.sparse, [labelled.dense], torch.device("cpu"))
    penalty = _KNOWN_LABEL_REGULARIZATION if teacher_knows_the_labels else _LABEL_REGULARIZATION
    fit = fit_stagewise(kernel, labelled @ distilled_weights, mapping, examples, task, penalty)
    weights = np.vstack([labelled.sparse.T @ fit.dual_weights, labelled.dense.T @ fit.dual_weights])
    return _Correction(fit.base_weights, weights, fit.bias, fit.held_out_margins)


def _tune(
    *,
    labelled_margins: np.ndarray,
    gold: np.ndarray,
    unlabelled_margins: np.ndarray,
    is_held_out: np.ndarray,
    distillation_set: DistillationSet,
    mapping: np.ndarray,
    single_label: bool,
) -> tuple[Calibration, np.ndarray]:
    """Return the calibration and the thresholds.

    The teacher's labels stand in for the gold labels of an emotion that has too few. For such an
    emotion, and wherever the teacher was trained on the gold labels, the threshold makes the student
    predict it as often as the teacher does. `unlabelled_margins` are those of the distillation
    set's rows in `is_held_out`.
    """
    teacher_names_it = mapping.any(axis=0)
    teacher_labels = (distillation_set.predicted @ mapping).astype(np.int8)
    rarer_class_counts = np.minimum((gold == PRESENT).sum(axis=0), (gold == ABSENT).sum(axis=0))
    uses_teacher = teacher_names_it & (rarer_class_counts < _MIN_LABELS_OF_EACH_CLASS)
    if single_label:
        uses_teacher[:] = uses_teacher.all()  # A text's one label must come from one source.
    gold = np.where(uses_teacher, NOT_ANNOTATED, gold)
    pseudo_labels = np.where(uses_teacher, teacher_labels[is_held_out], NOT_ANNOTATED)
    margins = np.vstack([labelled_margins, unlabelled_margins])
    calibration = calibrate(margins, np.vstack([gold, pseudo_labels]), single_label)
    thresholds = np.where(
        uses_teacher | (teacher_names_it & distillation_set.knows_the_labels),
        _thresholds_for_rates(calibration(unlabelled_margins), teacher_labels.mean(axis=0)),
        choose_thresholds("expected-f1", calibration(labelled_margins), gold),
    )
    return calibration, thresholds


def _thresholds_for_rates(scores: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """Return the thresholds at which each emotion is predicted for the given share of the texts."""
    quantiles = [
        np.quantile(column, 1 - rate) for column, rate in zip(scores.T, rates, strict=True)
    ]
    return np.select([rates == 0, rates == 1], [1, 0], quantiles)
