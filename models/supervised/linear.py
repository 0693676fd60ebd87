"""Balanced logistic regression on n-grams, on sentence embeddings, or on both with margins summed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections, apply_thresholds
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...corpora.folds import example_folds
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
FeatureSets = dict[str, Any]
"""A matrix with a row for each text, under "ngrams", under "vectors", or under both."""


class LinearSpec(TrainableSpec):
    """One logistic regression for each emotion and set of features: `tfidf` and `embedding`."""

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


class Linear:
    """Trained logistic regressions, with their features."""

    def __init__(self, spec: LinearSpec, context: Context) -> None:
        self.task = context.task
        with np.load(context.folder / _WEIGHTS_FILE) as file:
            self.arrays = dict(file)
        self.ngrams = NGrams.load(context.folder) if spec.ngrams else None
        self.embedder = None
        if spec.encoder:
            self.embedder = Embedders([spec.encoder], context.vectors).load_unless_cached()

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score the texts, and apply the saved calibration and thresholds."""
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
        scores = Calibration.from_arrays(self.arrays)(_margins(features, self.arrays))
        detections = apply_thresholds(
            scores, self.task.single_label, self.arrays["thresholds"], status
        )
        return replace(detections, earlier_seconds=earlier_seconds)
