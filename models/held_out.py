"""Tuning a detector's calibration and thresholds on texts that it was not trained on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from ..core.corpus import DetectionTask, Examples
from ..core.specs import Seed
from ..corpora.folds import example_folds
from .base import TrainableSpec
from .calibration import Calibration, calibrate
from .thresholds import DEFAULT_THRESHOLD, ThresholdRule, choose_thresholds

_MIN_DEV_TEXTS = 200


@dataclass(frozen=True)
class Tuning:
    """What a spec asks to have tuned for a task: the calibration, the thresholds, both or neither."""

    task: DetectionTask
    calibrates: bool
    threshold_rule: ThresholdRule

    @property
    def chooses_thresholds(self) -> bool:
        """Whether thresholds are tuned. A single-label task takes the top score, and needs none."""
        return not self.task.single_label and self.threshold_rule != "fixed"

    @property
    def needs_held_out_texts(self) -> bool:
        """Whether anything is tuned."""
        return self.calibrates or self.chooses_thresholds

    def defaults(self) -> tuple[Calibration, np.ndarray]:
        """Return the calibration that takes margins as logits, and the default thresholds."""
        count = len(self.task.emotions)
        identity = Calibration(np.ones(count), np.zeros(count), self.task.single_label)
        return identity, np.full(count, DEFAULT_THRESHOLD)

    def fit(self, margins: np.ndarray, gold: np.ndarray) -> tuple[Calibration, np.ndarray]:
        """Return the calibration and the thresholds for held-out margins, which may hold NaN."""
        calibration, thresholds = self.defaults()
        if self.calibrates:
            calibration = calibrate(margins, gold, self.task.single_label)
        if self.chooses_thresholds:
            scores = np.nan_to_num(calibration(margins))
            thresholds = choose_thresholds(self.threshold_rule, scores, gold)
        return calibration, thresholds


class HoldsOutSpec(TrainableSpec):
    """A kind that is tuned on one held-out split, as it is too slow to train for each fold."""

    threshold: ThresholdRule = "best-f1"
    calibrate: bool = True
    max_train_texts: PositiveInt | None = None
    seed: Seed = 0

    def _tuning(self, task: DetectionTask) -> Tuning:
        return Tuning(task, self.calibrate, self.threshold)

    def split_off_held_out(
        self, examples: Examples, task: DetectionTask
    ) -> tuple[Examples, Examples]:
        """Return the texts to train on, and those to tune on.

        The latter are the dev split if it is large enough, and else one fold. They are empty if
        nothing is tuned.
        """
        if self.max_train_texts:
            shuffled = np.random.RandomState(self.seed).permutation(len(examples))
            examples = examples.subset(np.sort(shuffled[: self.max_train_texts]))
        if not self._tuning(task).needs_held_out_texts:
            training = examples if examples.is_dev.all() else examples.subset(~examples.is_dev)
            return training, examples.subset(np.arange(0))
        is_held_out = examples.is_dev
        if is_held_out.sum() < _MIN_DEV_TEXTS or is_held_out.all():
            is_held_out = example_folds(examples, task.emotions) == 1
        return examples.subset(~is_held_out), examples.subset(is_held_out)

    def tune(
        self, logits: Callable[[list[str]], np.ndarray], held_out: Examples, task: DetectionTask
    ) -> tuple[Calibration, np.ndarray]:
        """Return the calibration and the thresholds for a model, given as a function of texts."""
        tuning = self._tuning(task)
        if not len(held_out):
            return tuning.defaults()
        return tuning.fit(logits(held_out.texts), held_out.calibration_labels())
