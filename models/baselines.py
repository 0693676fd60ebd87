"""Baselines that ignore the text. A useful detector has to beat them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..core.corpus import Examples
from ..core.detections import Detections
from ..core.hashing import text_seed
from ..core.labels import NOT_ANNOTATED, PRESENT
from .base import Context, Detector, DetectorSpec, TrainableSpec, TrainingCorpora

_PREVALENCE_FILE = "prevalence.json"


class ConstantSpec(DetectorSpec):
    """The baseline that finds every emotion in every text, or none in any."""

    present: bool
    training_corpora: TrainingCorpora = ()

    def load(self, context: Context) -> Detector:
        """Return the baseline for the task's emotions."""
        return Constant(self.present, len(context.task.emotions))


@dataclass(frozen=True)
class Constant:
    """A detector that gives one answer to everything."""

    present: bool
    emotion_count: int

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return the same answer for each text and emotion."""
        predicted = np.full((len(texts), self.emotion_count), self.present)
        return Detections(predicted.astype(float), predicted)


class PriorSpec(TrainableSpec):
    """The baseline that guesses each emotion as often as the training texts have it."""

    is_random_guesser: ClassVar[bool] = True
    seed: int = 0

    def reveals(self) -> list[str]:
        """Say that an export holds only the prevalences."""
        return ["It holds only each emotion's share of the training texts."]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Save each emotion's prevalence among the texts that are annotated for it."""
        gold = examples.calibration_labels()
        annotated = np.maximum((gold != NOT_ANNOTATED).sum(axis=0), 1)
        prevalence = ((gold == PRESENT).sum(axis=0) / annotated).tolist()
        (context.folder / _PREVALENCE_FILE).write_text(json.dumps(prevalence))
        return {"prevalence": dict(zip(context.task.emotions, prevalence, strict=True))}

    def load(self, context: Context) -> Detector:
        """Return the baseline with its saved prevalences."""
        prevalence = np.array(json.loads((context.folder / _PREVALENCE_FILE).read_text()))
        return Prior(prevalence, context.task.single_label, self.seed)


@dataclass(frozen=True)
class Prior:
    """A detector that guesses at random. Each text seeds its own guess, so batches do not matter."""

    prevalence: np.ndarray
    single_label: bool
    seed: int

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return the prevalences as scores, and a random draw from them as labels."""
        seeds = np.array([text_seed(text, self.seed) for text in texts], np.uint64)
        # Multiplicative hashing: an odd factor for each emotion turns one seed into uniform draws.
        factors = np.random.PCG64(0).random_raw(len(self.prevalence)) | np.uint64(1)
        draws = (seeds[:, None] * factors) / 2.0**64
        if self.single_label:
            # Choose the first emotion whose cumulative prevalence exceeds the first draw.
            predicted = np.diff(draws[:, :1] < np.cumsum(self.prevalence), prepend=False)
        else:
            predicted = draws < self.prevalence
        return Detections(np.tile(self.prevalence, (len(texts), 1)), predicted)
