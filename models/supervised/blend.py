"""Ridge regression on n-grams and on several encoders' hidden layers at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import PositiveFloat

from ...core.corpus import DetectionTask, Examples, TrainingData
from ...core.detections import Detections, decide
from ...core.errors import UserError
from ...core.specs import Formerly
from ..base import Context, Detector, TrainableSpec
from ..calibration import Calibration, calibrate
from ..encoders.embeddings import (
    WHAT_VECTORS_REVEAL,
    Embedders,
    Encoder,
    standardization,
    unit_length,
)
from ..ready.head import Head
from ..thresholds import ThresholdRule, choose_thresholds, threshold_facts
from .ngrams import WHAT_NGRAMS_REVEAL, NGrams, RareNGrams, check_no_rare_ngrams

if TYPE_CHECKING:
    from .ridge import Kernel

_NGRAM_WEIGHT = 0.5  # Words and characters each have length one.
_VECTOR_WEIGHT = 0.3


class BlendSpec(TrainableSpec):
    batch_size: int = 1000
    encoders: tuple[Encoder, ...] = ()
    head: str | None = None
    """A head like that of `ready`, to start from."""
    kernel: Annotated[Literal["linear", "gaussian"], Formerly("gaussian")] = "linear"
    """gaussian keeps each training text's vectors."""
    rare_ngrams: RareNGrams = False
    regularization: PositiveFloat = 2.5
    threshold: ThresholdRule = "expected-f1"

    @property
    def uses_gpu(self) -> bool:
        return bool(self.encoders)

    def locations(self) -> set[str]:
        return {"head"}

    def read_head(self) -> Head | None:
        return Head.read(self.head, self.encoders) if self.head else None

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        found = {"encoders": [encoder.fingerprint() for encoder in self.encoders]}
        return found | ({"head": head.digest} if (head := self.read_head()) else {})

    def built_in_training(self) -> list[TrainingData]:
        return head.training_data if (head := self.read_head()) else []

    def check_can_export(self) -> None:
        check_no_rare_ngrams(self.name, self.rare_ngrams)
        if self.kernel == "gaussian" and self.encoders:
            raise UserError(f"{self.name} keeps each text's vectors. Leave out kernel=gaussian.")

    def reveals(self) -> list[str]:
        return [WHAT_NGRAMS_REVEAL] + [WHAT_VECTORS_REVEAL] * bool(self.encoders)

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        from ..encoders.devices import needing_memory
        from .corpora_in_turn import fit_in_turn

        task, ngrams, saved = context.task, NGrams(), {}
        counts = ngrams.fit_transform(examples.texts, self.rare_ngrams)
        languages = examples.text_languages(task.language)
        embedders = Embedders(self.encoders, context.vectors)
        blocks = embedders.embed(examples.texts, languages, needed_again=True).blocks
        del embedders  # The algebra needs their room on the card.
        leading = slice(None) if examples.corpora is None else examples.corpora == 0
        vectors = []
        for index, block in enumerate(blocks):
            standard = saved[f"standard_{index}"] = np.array(standardization(block[leading]))
            vectors.append(scaled(block, standard, self.kernel == "gaussian"))

        head, kernel = self.read_head(), self._kernel(counts, vectors)
        hints = head.margins(blocks) if head else np.zeros((len(examples), 0))
        trust = np.array(head.emotions if head else (), str)[:, None] == np.array(task.emotions)
        with needing_memory("The blend's algebra needs 2 GB of free memory on its device."):
            fit = fit_in_turn(kernel, hints, trust, examples, task, self.regularization)
        saved["ngram_weights"] = (counts.T @ fit.weights * _NGRAM_WEIGHT).astype(np.float32)
        saved |= {"hint_weights": fit.hint_weights, "bias": fit.bias}
        for index, each in enumerate(vectors):
            if self.kernel == "linear":
                saved[f"weights_{index}"] = each.T @ (fit.weights * _VECTOR_WEIGHT).astype(
                    np.float32
                )
            else:
                saved |= {f"vectors_{index}": each.astype(np.float16), "weights": fit.weights}

        gold = examples.gold_to_tune_on()
        calibration = calibrate(fit.held_out, gold, task.single_label)
        saved["thresholds"] = choose_thresholds(self.threshold, calibration(fit.held_out), gold)
        ngrams.save(context.folder)
        np.savez(
            context.folder / "weights.npz", allow_pickle=False, **saved, **calibration.arrays()
        )
        return threshold_facts(saved["thresholds"], task)

    def _kernel(self, counts: Any, vectors: list[np.ndarray]) -> "Kernel":
        import torch

        from .algebra import KernelOperator

        device = self.encoders[0].torch_device() if self.encoders else torch.device("cpu")
        device = device if device.type == "cuda" else torch.device("cpu")
        ngrams = counts * _NGRAM_WEIGHT**0.5
        if self.kernel == "gaussian":
            return KernelOperator(ngrams, [], vectors, device)
        return KernelOperator(ngrams, [each * _VECTOR_WEIGHT**0.5 for each in vectors], [], device)

    def load(self, context: Context) -> Detector:
        return Blend(context, self.encoders, self.read_head())


def scaled(block: np.ndarray, standard: np.ndarray, is_gaussian: bool = False) -> np.ndarray:
    vectors = block - standard[0]
    vectors /= standard[1]
    return vectors if is_gaussian else unit_length(vectors)


def _gaussian(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.exp(a @ b.T - (a * a).sum(axis=1)[:, None] / 2 - (b * b).sum(axis=1) / 2)


class Blend:
    def __init__(
        self, context: Context, encoders: Sequence[Encoder], head: Head | None = None
    ) -> None:
        self.task, self.head = context.task, head
        self.ngrams = NGrams.load(context.folder)
        with np.load(context.folder / "weights.npz") as saved:
            self.saved = {
                name: array.astype(np.float32) if "vectors" in name else array
                for name, array in saved.items()
            }
        self.embedders = Embedders(encoders, context.vectors).to_detect_with()

    def detect(self, texts: Sequence[str]) -> Detections:
        saved, is_gaussian = self.saved, "vectors_0" in self.saved
        embedded = self.embedders.embed(texts, self.task.language)
        margins = self.ngrams.transform(texts) @ saved["ngram_weights"] + saved.get("bias", 0)
        if self.head:
            margins = margins + self.head.margins(embedded.blocks) @ saved["hint_weights"]
        for index, block in enumerate(embedded.blocks):
            vectors = scaled(block, saved[f"standard_{index}"], is_gaussian)
            if not is_gaussian:
                margins = margins + vectors @ saved[f"weights_{index}"]
            else:
                margins = margins + _gaussian(vectors, saved[f"vectors_{index}"]) @ saved["weights"]
        scores = Calibration.of(saved)(margins)
        found = decide(scores, self.task.single_label, saved["thresholds"], embedded.status)
        return replace(found, earlier_seconds=embedded.earlier_seconds)
