"""Balanced logistic regression on n-grams, on sentence embeddings, or on both with margins summed."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections, apply_thresholds
from ...core.hashing import bytes_digest
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...corpora.folds import example_folds
from ...workspace.side_processes import SideProcesses, Work, max_side_processes, serve
from ..base import Context, Detector, TrainableSpec
from ..calibration import Calibration
from ..encoders.embeddings import WHAT_VECTORS_REVEAL, Embedders, Encoder, fit_standardization
from ..held_out import Tuning
from ..thresholds import ThresholdRule, threshold_facts
from .ngrams import WHAT_NGRAMS_REVEAL, NGrams, check_no_rare_ngrams, retired_option_error

_WEIGHTS_FILE = "weights.npz"
_MIN_DEV_TEXTS = 1000
_CONSTANT_MARGIN = 10
"""The size of the margin of an emotion whose training labels are all alike."""
_MIN_TEXTS_FOR_MORE_CORES = 20_000
_MIN_TEXTS_IN_A_PART = 250
_SIDE_PROCESS_BYTES = 400 * 2**20
FeatureSets = dict[str, Any]
"""A matrix with a row for each text, under "ngrams", under "vectors", or under both."""


class LinearSpec(TrainableSpec):
    """One logistic regression for each emotion and set of features: `tfidf` and `embedding`."""

    scores_are_probabilities: ClassVar[bool] = True
    batch_size: int = 1000
    ngrams: bool = False
    rare_ngrams: bool = False
    """True only finds a stored model of an earlier release, which keeps single texts' n-grams."""
    encoder: Encoder | None = None
    inverse_regularization: PositiveFloat = 1.0
    threshold: ThresholdRule = "best-f1"
    calibrate: bool = True

    @model_validator(mode="after")
    def _check_has_features(self) -> Self:
        if not self.ngrams and not self.encoder:
            raise ValueError("set ngrams, an encoder, or both")
        return self

    @property
    def uses_gpu(self) -> bool:
        """Whether it has an encoder to run."""
        return self.encoder is not None

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the fingerprint of any encoder."""
        return {"encoder": self.encoder.fingerprint()} if self.encoder else {}

    def check_can_export(self) -> None:
        """Refuse a model that keeps single texts' n-grams."""
        check_no_rare_ngrams(self.name, self.ngrams and self.rare_ngrams)

    def reveals(self) -> list[str]:
        """Say what the weights of each set of features reveal."""
        sentences = []
        if self.ngrams:
            sentences.append(WHAT_NGRAMS_REVEAL)
        if self.encoder:
            sentences.append(WHAT_VECTORS_REVEAL)
        return sentences

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Fit the regressions, and tune the calibration and the thresholds on held-out margins."""
        if self.rare_ngrams:
            raise retired_option_error(self.name, "rare_ngrams=true")
        task = context.task
        features: FeatureSets = {}
        arrays: dict[str, Any] = {}
        if self.ngrams:
            ngrams = NGrams.fit(examples.texts)
            ngrams.save(context.folder)
            features["ngrams"] = ngrams.transform(examples.texts)
        if self.encoder:
            languages = examples.text_languages(task.language)
            embedder = Embedders([self.encoder], context.vectors)
            vectors = np.hstack(embedder.embed(examples.texts, languages, needed_again=True).blocks)
            arrays["centre"], arrays["scale"] = fit_standardization(vectors)
            features["vectors"] = (vectors - arrays["centre"]) / arrays["scale"]
        arrays |= self._fit(features, examples.gold)

        tuning = Tuning(task, self.calibrate, self.threshold)
        if tuning.needs_held_out_texts:
            calibration, thresholds = tuning.fit(*self._held_out_margins(features, examples, task))
        else:
            calibration, thresholds = tuning.defaults()
        arrays["thresholds"] = thresholds
        if self.calibrate:
            arrays |= calibration.to_arrays()
        np.savez(context.folder / _WEIGHTS_FILE, **arrays)
        return threshold_facts(thresholds, task)

    def _fit(self, features: FeatureSets, gold: np.ndarray) -> dict[str, np.ndarray]:
        """Return each set's weights, of shape (features + 1, emotions), with the bias last."""
        from sklearn.linear_model import LogisticRegression

        weights_by_set = {}
        for name, matrix in features.items():
            options: dict[str, Any] = {"class_weight": "balanced", "max_iter": 2000}
            if name == "ngrams":  # The dual problem is the smaller one with so many features.
                options |= {"solver": "liblinear", "dual": True}
            weights = np.zeros((matrix.shape[1] + 1, gold.shape[1]), np.float32)
            for emotion, labels in enumerate(gold.T):
                is_known = labels != NOT_ANNOTATED
                if len(set(labels[is_known])) < 2:
                    sign = 1 if labels[is_known].any() else -1
                    weights[-1, emotion] = sign * _CONSTANT_MARGIN
                    continue
                model = LogisticRegression(C=self.inverse_regularization, random_state=0, **options)
                model.fit(matrix[is_known], labels[is_known])
                weights[:, emotion] = np.append(model.coef_, model.intercept_)
            weights_by_set[name] = weights
        return weights_by_set

    def _held_out_margins(
        self, features: FeatureSets, examples: Examples, task: DetectionTask
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return margins and labels of a large dev split, or else of all texts by cross-validation.

        A margin is NaN where the model behind it met only one class of that emotion.
        """
        if examples.is_dev.sum() >= _MIN_DEV_TEXTS:
            splits = [examples.is_dev]
        else:
            folds = example_folds(examples, task.emotions)
            splits = [folds == fold for fold in np.unique(folds)]
        margins = []
        for is_held_out in splits:
            labels = examples.gold[~is_held_out]
            weights = self._fit(_select_rows(features, ~is_held_out), labels)
            split_margins = _margins(_select_rows(features, is_held_out), weights)
            has_both_classes = (labels == PRESENT).any(axis=0) & (labels == ABSENT).any(axis=0)
            margins.append(np.where(has_both_classes, split_margins, np.nan))
        gold = examples.calibration_labels()
        return np.vstack(margins), np.vstack([gold[is_held_out] for is_held_out in splits])

    def load(self, context: Context) -> Detector:
        """Return the trained regressions."""
        return Linear(self, context)


def _select_rows(features: FeatureSets, rows: np.ndarray) -> FeatureSets:
    return {name: matrix[rows] for name, matrix in features.items()}


def _margins(features: FeatureSets, weights: dict[str, np.ndarray]) -> Any:
    """Return the margins, summed over the sets of features."""
    return sum(matrix @ weights[name][:-1] + weights[name][-1] for name, matrix in features.items())


def _load_arrays(folder: Path) -> dict[str, np.ndarray]:
    with np.load(folder / _WEIGHTS_FILE) as file:
        return dict(file)


class Linear:
    """Trained logistic regressions, with their features."""

    def __init__(self, spec: LinearSpec, context: Context) -> None:
        self.task = context.task
        self.arrays = _load_arrays(context.folder)
        self.ngrams = NGrams.load(context.folder) if spec.ngrams else None
        self.embedder = None
        if spec.encoder:
            self.embedder = Embedders([spec.encoder], context.vectors).load_unless_cached()
        self.folder = context.folder
        # An encoder uses all cores by itself.
        self.may_use_more_cores = context.is_in_a_run and not spec.encoder
        self.texts_seen = 0
        self.side_processes: SideProcesses | None = None
        self.process_count = 1

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score the texts, and apply the saved calibration and thresholds."""
        self.texts_seen += len(texts)
        if self.may_use_more_cores and self.texts_seen > _MIN_TEXTS_FOR_MORE_CORES:
            return self._detections(self._margins_in_parallel(texts))
        features: FeatureSets = {}
        status = None
        earlier_seconds = 0.0
        if self.ngrams:
            features["ngrams"] = self.ngrams.transform(texts)
        if self.embedder:
            embedded = self.embedder.embed(texts, self.task.language)
            vectors = np.hstack(embedded.blocks)
            features["vectors"] = (vectors - self.arrays["centre"]) / self.arrays["scale"]
            status = embedded.status
            earlier_seconds = embedded.earlier_seconds
        detections = self._detections(_margins(features, self.arrays), status)
        return replace(detections, earlier_seconds=earlier_seconds)

    def _detections(self, margins: np.ndarray, status: list[str] | None = None) -> Detections:
        scores = Calibration.from_arrays(self.arrays)(margins)
        return apply_thresholds(scores, self.task.single_label, self.arrays["thresholds"], status)

    def _margins_in_parallel(self, texts: Sequence[str]) -> np.ndarray:
        """Split the texts among side processes, since looking up n-grams holds Python's GIL."""
        assert self.ngrams
        weights = self.arrays["ngrams"]
        if not self.side_processes:
            most_parts = ceil(len(texts) / _MIN_TEXTS_IN_A_PART)
            self.process_count = min(most_parts, 1 + max_side_processes(_SIDE_PROCESS_BYTES))
            arguments = [__name__, str(self.folder), bytes_digest(weights.tobytes())]
            self.side_processes = SideProcesses(arguments, {}, self.process_count - 1)
        size = ceil(len(texts) / self.process_count)
        parts = [list(texts[start : start + size]) for start in range(0, len(texts), size)]
        margins = self.side_processes.map(partial(_ngram_margins, self.ngrams, self.arrays), parts)
        return np.vstack(margins).astype(weights.dtype)


def _ngram_margins(ngrams: NGrams, arrays: dict[str, np.ndarray], texts: list[str]) -> Any:
    return _margins({"ngrams": ngrams.transform(texts)}, arrays).tolist()


def _load_side_work(folder: Path, weights_digest: str) -> Work:
    """Load the model in a side process, which ends if the folder now holds another."""
    ngrams = NGrams.load(folder)
    arrays = _load_arrays(folder)
    if bytes_digest(arrays["ngrams"].tobytes()) != weights_digest:
        sys.exit(1)
    return partial(_ngram_margins, ngrams, arrays)


if __name__ == "__main__":  # A side process runs this module.
    serve(partial(_load_side_work, Path(sys.argv[1]), sys.argv[2]))
