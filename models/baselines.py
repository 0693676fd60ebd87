"""Detectors that ignore the text. A useful one has to beat them."""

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


class ConstantSpec(DetectorSpec):
    present: bool
    training_corpora: TrainingCorpora = ()

    def load(self, context: Context) -> Detector:
        return Constant(self.present, len(context.task.emotions))


@dataclass(frozen=True)
class Constant:
    present: bool
    emotions: int

    def detect(self, texts: Sequence[str]) -> Detections:
        predicted = np.full((len(texts), self.emotions), self.present)
        return Detections(predicted.astype(float), predicted)


class PriorSpec(TrainableSpec):
    guesses: ClassVar[bool] = True
    seed: int = 0

    def reveals(self) -> list[str]:
        return ["It holds only each emotion's share of the training texts."]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        gold = examples.gold_to_tune_on()
        annotated = np.maximum((gold != NOT_ANNOTATED).sum(axis=0), 1)
        prevalence = ((gold == PRESENT).sum(axis=0) / annotated).tolist()
        (context.folder / "prevalence.json").write_text(json.dumps(prevalence))
        return {"prevalence": dict(zip(context.task.emotions, prevalence, strict=True))}

    def load(self, context: Context) -> Detector:
        prevalence = np.array(json.loads((context.folder / "prevalence.json").read_text()))
        return Prior(prevalence, context.task.single_label, self.seed)


@dataclass(frozen=True)
class Prior:
    prevalence: np.ndarray
    single_label: bool
    seed: int

    def detect(self, texts: Sequence[str]) -> Detections:
        seeds = np.array([text_seed(text, self.seed) for text in texts], np.uint64)
        factors = np.random.PCG64(0).random_raw(len(self.prevalence)) | np.uint64(1)
        draws = (seeds[:, None] * factors) / 2.0**64
        if self.single_label:
            predicted = np.diff(draws[:, :1] < np.cumsum(self.prevalence), prepend=False)
        else:
            predicted = draws < self.prevalence
        return Detections(np.tile(self.prevalence, (len(texts), 1)), predicted)
