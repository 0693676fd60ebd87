"""Setting texts aside to choose thresholds on."""

import numpy as np

from ..core.corpus import DetectionTask, Examples
from ..scoring.folds import example_folds
from ..scoring.thresholds import ThresholdRule

_ENOUGH_DEV_TEXTS = 200


def split_off_held_out(
    examples: Examples, task: DetectionTask, rule: ThresholdRule, at_most: int | None, seed: int
) -> tuple[Examples, Examples]:
    """The texts to fit on, and those to choose thresholds on: the dev split, else a fifth."""
    if at_most:
        examples = examples.subset(
            np.sort(np.random.RandomState(seed).permutation(len(examples))[:at_most])
        )
    if task.single_label or rule == "fixed":
        fitted = examples.subset(~examples.is_dev) if not examples.is_dev.all() else examples
        return fitted, examples.subset(np.arange(0))
    held_out = examples.is_dev
    if held_out.sum() < _ENOUGH_DEV_TEXTS or held_out.all():
        held_out = example_folds(examples, task.emotions) == 1
    return examples.subset(~held_out), examples.subset(held_out)
