"""The `blend` detector: ridge regression on n-grams and on several encoders' hidden layers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat

from ...core.corpus import DetectionTask, Examples, TrainingData
from ...core.detections import Detections, apply_thresholds
from ...core.errors import UserError
from ..base import Context, Detector, TrainableSpec
from ..calibration import Calibration, calibrate
from ..encoders.embeddings import (
    WHAT_VECTORS_REVEAL,
    Embedders,
    Encoder,
    fit_standardization,
    normalize,
    standardize,
)
from ..ready.head import Head
from ..thresholds import ThresholdRule, choose_thresholds, threshold_facts
from .ngrams import WHAT_NGRAMS_REVEAL, NGrams, check_no_rare_ngrams, retired_option_error

if TYPE_CHECKING:
    from .stagewise import Fit

WEIGHTS_FILE = "weights.npz"
# The weights of the features in the kernel.
_NGRAM_WEIGHT = 0.5  # Words and characters each have length one.
_VECTOR_WEIGHT = 0.3


class BlendSpec(TrainableSpec):
    """Ridge regression on n-grams and frozen encoders, optionally on top of a ready head."""

    scores_are_probabilities: ClassVar[bool] = True
    batch_size: int = 1000
    encoders: tuple[Encoder, ...] = ()
    head: str | None = None
    """A head like that of `ready`, to start from."""
    kernel: Literal["linear", "gaussian"] = "linear"
    """gaussian only finds a stored model of an earlier release, which keeps each text's vectors."""
    rare_ngrams: bool = False
    """True only finds a stored model of an earlier release, which keeps single texts' n-grams."""
    regularization: PositiveFloat = 2.5
    threshold: ThresholdRule = "expected-f1"

    @property
    def uses_gpu(self) -> bool:
        """Whether it has encoders to run."""
        return bool(self.encoders)

    def locations(self) -> set[str]:
        """Return `head`, which is a path."""
        return {"head"}

    def read_head(self) -> Head | None:
        """Return the head to start from, if the spec names one."""
        return Head.read(self.head, self.encoders) if self.head else None

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the fingerprints of the encoders and of any head."""
        resources: dict[str, Any] = {
            "encoders": [encoder.fingerprint() for encoder in self.encoders]
        }
        head = self.read_head()
        if head:
            resources["head"] = head.digest
        return resources

    def built_in_training(self) -> list[TrainingData]:
        """Return the data that the head was trained on."""
        head = self.read_head()
        return head.training_data if head else []

    def check_can_export(self) -> None:
        """Refuse a model that keeps single texts' n-grams or vectors."""
        check_no_rare_ngrams(self.name, self.rare_ngrams)
        if self.kernel == "gaussian" and self.encoders:
            raise UserError(f"{self.name} keeps each text's vectors. Leave out kernel=gaussian.")

    def reveals(self) -> list[str]:
        """Say what the n-grams and any encoders' weights reveal."""
        return [WHAT_NGRAMS_REVEAL, WHAT_VECTORS_REVEAL] if self.encoders else [WHAT_NGRAMS_REVEAL]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Fit the regression, and tune its calibration and thresholds on its held-out margins."""
        self._check_can_train()
        task = context.task
        ngrams = NGrams.fit(examples.texts)
        tfidf = ngrams.transform(examples.texts)
        blocks = self._embed(examples, context)
        leading_rows = slice(None) if examples.corpora is None else examples.corpora == 0
        standardizations = [fit_standardization(block[leading_rows]) for block in blocks]
        vectors = list(map(normalize, blocks, standardizations))
        fit = self._fit(tfidf, vectors, blocks, examples, task)

        # The dual weights become a weight for each feature, so that no text's features are saved.
        arrays: dict[str, Any] = {
            f"standard_{index}": standardization
            for index, standardization in enumerate(standardizations)
        }
        arrays["ngram_weights"] = (tfidf.T @ fit.dual_weights * _NGRAM_WEIGHT).astype(np.float32)
        arrays["hint_weights"] = fit.base_weights
        arrays["bias"] = fit.bias
        vector_dual_weights = (fit.dual_weights * _VECTOR_WEIGHT).astype(np.float32)
        for index, block in enumerate(vectors):
            arrays[f"weights_{index}"] = block.T @ vector_dual_weights

        gold = examples.calibration_labels()
        calibration = calibrate(fit.held_out_margins, gold, task.single_label)
        thresholds = choose_thresholds(self.threshold, calibration(fit.held_out_margins), gold)
        arrays |= {"thresholds": thresholds} | calibration.to_arrays()
        ngrams.save(context.folder)
        np.savez(context.folder / WEIGHTS_FILE, allow_pickle=False, **arrays)
        return threshold_facts(thresholds, task)

    def _check_can_train(self) -> None:
        retired = []
        if self.kernel == "gaussian":
            retired.append("kernel=gaussian")
        if self.rare_ngrams:
            retired.append("rare_ngrams=true")
        if retired:
            raise retired_option_error(self.name, ",".join(retired))

    def _embed(self, examples: Examples, context: Context) -> list[np.ndarray]:
        """Return the examples' vectors. The encoders are then dropped, which frees the GPU."""
        languages = examples.text_languages(context.task.language)
        embedders = Embedders(self.encoders, context.vectors)
        return embedders.embed(examples.texts, languages, needed_again=True).blocks

    def _fit(
        self,
        tfidf: Any,
        vectors: list[np.ndarray],
        raw_blocks: list[np.ndarray],
        examples: Examples,
        task: DetectionTask,
    ) -> "Fit":
        """Fit the regression. The head reads `raw_blocks`, as it has its own standardization."""
        import torch

        from ..encoders.devices import explain_out_of_memory
        from .kernel_ridge import KernelOperator
        from .stagewise import fit_stagewise

        head = self.read_head()
        head_margins = head.margins(raw_blocks) if head else np.zeros((len(examples), 0))
        head_emotions = np.array(head.emotions if head else (), str)
        mapping = head_emotions[:, None] == np.array(task.emotions)

        device = self.encoders[0].torch_device() if self.encoders else torch.device("cpu")
        kernel = KernelOperator(
            sparse=tfidf * _NGRAM_WEIGHT**0.5,
            dense=[block * _VECTOR_WEIGHT**0.5 for block in vectors],
            device=device if device.type == "cuda" else torch.device("cpu"),
        )
        with explain_out_of_memory("The blend's algebra needs 2 GB of free memory on its device."):
            return fit_stagewise(kernel, head_margins, mapping, examples, task, self.regularization)

    def load(self, context: Context) -> Detector:
        """Return the trained blend."""
        return Blend(context, self.encoders, self.read_head())


class Blend:
    """A trained blend or student."""

    def __init__(
        self, context: Context, encoders: Sequence[Encoder], head: Head | None = None
    ) -> None:
        self.task = context.task
        self.head = head
        self.ngrams = NGrams.load(context.folder)
        with np.load(context.folder / WEIGHTS_FILE) as file:
            # A Gaussian model saved its training vectors in 16 bits.
            self.arrays = {
                name: array.astype(np.float32) if "vectors" in name else array
                for name, array in file.items()
            }
        self.embedders = Embedders(encoders, context.vectors).load_unless_cached()

    def detect(self, texts: Sequence[str]) -> Detections:
        """Sum the margins of the n-grams, the head and the encoders, and calibrate them."""
        arrays = self.arrays
        embedded = self.embedders.embed(texts, self.task.language)
        margins = self.ngrams.transform(texts) @ arrays["ngram_weights"] + arrays.get("bias", 0)
        if self.head:
            margins = margins + self.head.margins(embedded.blocks) @ arrays["hint_weights"]
        for index, block in enumerate(embedded.blocks):
            margins = margins + self._block_margins(index, block)
        scores = Calibration.from_arrays(arrays)(margins)
        detections = apply_thresholds(
            scores, self.task.single_label, arrays["thresholds"], embedded.status
        )
        return replace(detections, earlier_seconds=embedded.earlier_seconds)

    def _block_margins(self, index: int, block: np.ndarray) -> np.ndarray:
        """Return what one block of vectors adds to the margins."""
        standardization = self.arrays[f"standard_{index}"]
        training_vectors = self.arrays.get(f"vectors_{index}")
        if training_vectors is None:
            return normalize(block, standardization) @ self.arrays[f"weights_{index}"]
        # Only a stored model of an earlier release, with kernel=gaussian, has training vectors.
        kernel = _gaussian_kernel(standardize(block, standardization), training_vectors)
        return kernel @ self.arrays["weights"]


def _gaussian_kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Return exp(-|x - y|^2 / 2) for each row x of `left` and each row y of `right`."""
    left_squares = (left * left).sum(axis=1)[:, None]
    right_squares = (right * right).sum(axis=1)
    return np.exp(left @ right.T - left_squares / 2 - right_squares / 2)
