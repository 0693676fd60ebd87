"""Setting texts aside, to calibrate scores and to choose thresholds on."""

from collections.abc import Callable

import numpy as np
from pydantic import PositiveInt

from ..core.corpus import DetectionTask, Examples
from ..core.specs import Seed
from ..corpora.folds import example_folds
from .base import Calibrate, TrainableSpec
from .calibration import Calibration, calibrate
from .thresholds import ThresholdRule, choose_thresholds

_ENOUGH_DEV_TEXTS = 200


class HoldsOutSpec(TrainableSpec):
    """A kind that is too slow to train again for each fold."""

    threshold: ThresholdRule = "best-f1"
    calibrate: Calibrate = True
    max_train_texts: PositiveInt | None = None
    seed: Seed = 0

    def _chooses_thresholds(self, task: DetectionTask) -> bool:
        return not task.single_label and self.threshold != "fixed"

    def split_off_held_out(
        self, examples: Examples, task: DetectionTask
    ) -> tuple[Examples, Examples]:
        """The texts to fit on, and those to tune on: the dev split, else a fifth."""
        if self.max_train_texts:
            shuffled = np.random.RandomState(self.seed).permutation(len(examples))
            examples = examples.subset(np.sort(shuffled[: self.max_train_texts]))
        if not self.calibrate and not self._chooses_thresholds(task):
            fitted = examples.subset(~examples.is_dev) if not examples.is_dev.all() else examples
            return fitted, examples.subset(np.arange(0))
        held_out = examples.is_dev
        if held_out.sum() < _ENOUGH_DEV_TEXTS or held_out.all():
            held_out = example_folds(examples, task.emotions) == 1
        return examples.subset(~held_out), examples.subset(held_out)

    def tuned(
        self, logits: Callable[[list[str]], np.ndarray], held_out: Examples, task: DetectionTask
    ) -> tuple[Calibration, np.ndarray]:
        """The calibration and the thresholds."""
        count = len(task.emotions)
        calibration = Calibration(np.ones(count), np.zeros(count), task.single_label)
        thresholds = np.full(count, 0.5)
        if len(held_out):
            margins, gold = logits(held_out.texts), held_out.gold_to_tune_on()
            if self.calibrate:
                calibration = calibrate(margins, gold, task.single_label)
            if self._chooses_thresholds(task):
                thresholds = choose_thresholds(self.threshold, calibration(margins), gold)
        return calibration, thresholds
