"""Balanced logistic regression on n-grams, on sentence embeddings, or on both with margins summed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections, decide
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...corpora.folds import example_folds
from ..base import Calibrate, Context, Detector, TrainableSpec
from ..calibration import Calibration, calibrate
from ..encoders.embeddings import WHAT_VECTORS_REVEAL, Embedders, Encoder, standardization
from ..thresholds import ThresholdRule, choose_thresholds, threshold_facts
from .ngrams import WHAT_NGRAMS_REVEAL, NGrams, RareNGrams, check_no_rare_ngrams

_ENOUGH_DEV_TEXTS = 1000


class LinearSpec(TrainableSpec):
    batch_size: int = 1000
    ngrams: bool = False
    rare_ngrams: RareNGrams = False
    encoder: Encoder | None = None
    inverse_regularization: PositiveFloat = 1.0
    threshold: ThresholdRule = "best-f1"
    calibrate: Calibrate = True

    @model_validator(mode="after")
    def _has_features(self) -> Self:
        if not self.ngrams and not self.encoder:
            raise ValueError("set ngrams, an encoder, or both")
        return self

    @property
    def uses_gpu(self) -> bool:
        return self.encoder is not None

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"encoder": self.encoder.fingerprint()} if self.encoder else {}

    def check_can_export(self) -> None:
        check_no_rare_ngrams(self.name, self.ngrams and self.rare_ngrams)

    def reveals(self) -> list[str]:
        return [WHAT_NGRAMS_REVEAL] * self.ngrams + [WHAT_VECTORS_REVEAL] * bool(self.encoder)

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        features, saved = {}, {}
        if self.ngrams:
            ngrams = NGrams()
            features["ngrams"] = ngrams.fit_transform(examples.texts, self.rare_ngrams)
            ngrams.save(context.folder)
        if self.encoder:
            languages = examples.text_languages(context.task.language)
            embedder = Embedders([self.encoder], context.vectors)
            vectors = np.hstack(embedder.embed(examples.texts, languages, needed_again=True).blocks)
            saved["centre"], saved["scale"] = standardization(vectors)
            features["vectors"] = (vectors - saved["centre"]) / saved["scale"]
        saved |= self._fit(features, examples.gold)
        saved |= self._tuned(features, examples, context.task)
        np.savez(context.folder / "weights.npz", **saved)
        return threshold_facts(saved["thresholds"], context.task)

    def _fit(self, features: dict[str, Any], gold: np.ndarray) -> dict[str, Any]:
        """For each kind of feature, a column of weights an emotion, with the bias last."""
        from sklearn.linear_model import LogisticRegression

        fitted = {}
        for name, matrix in features.items():
            weights = fitted[name] = np.zeros((matrix.shape[1] + 1, gold.shape[1]), np.float32)
            for emotion, labels in enumerate(gold.T):
                rows = labels != NOT_ANNOTATED
                if len(set(labels[rows])) < 2:
                    weights[-1, emotion] = 10 if labels[rows].any() else -10
                    continue
                solver = {"solver": "liblinear", "dual": True} if name == "ngrams" else {}
                options: dict[str, Any] = {"class_weight": "balanced", "max_iter": 2000, **solver}
                model = LogisticRegression(C=self.inverse_regularization, random_state=0, **options)
                model.fit(matrix[rows], labels[rows])
                weights[:, emotion] = np.append(model.coef_, model.intercept_)
        return fitted

    def _tuned(
        self, features: dict[str, Any], examples: Examples, task: DetectionTask
    ) -> dict[str, np.ndarray]:
        """The calibration and the thresholds."""
        tuned = {"thresholds": np.full(len(task.emotions), 0.5)}
        chooses = not task.single_label and self.threshold != "fixed"
        if not chooses and not self.calibrate:
            return tuned
        margins, gold = self._held_out_margins(features, examples, task)
        if self.calibrate:
            tuned |= calibrate(margins, gold, task.single_label).arrays()
        if chooses:
            scores = np.nan_to_num(Calibration.of(tuned)(margins))
            tuned["thresholds"] = choose_thresholds(self.threshold, scores, gold)
        return tuned

    def _held_out_margins(
        self, features: dict[str, Any], examples: Examples, task: DetectionTask
    ) -> tuple[np.ndarray, np.ndarray]:
        """With their labels. Of a large dev split, else of each fold of the training texts."""
        if examples.is_dev.sum() >= _ENOUGH_DEV_TEXTS:
            held_out = [examples.is_dev]
        else:
            folds = example_folds(examples, task.emotions)
            held_out = [folds == fold for fold in np.unique(folds)]
        margins, gold = [], examples.gold_to_tune_on()
        for rows in held_out:
            seen = examples.gold[~rows]
            weights = self._fit({k: v[~rows] for k, v in features.items()}, seen)
            found = _margins({k: v[rows] for k, v in features.items()}, weights)
            has_learned = (seen == PRESENT).any(axis=0) & (seen == ABSENT).any(axis=0)
            margins.append(np.where(has_learned, found, np.nan))
        return np.vstack(margins), np.vstack([gold[rows] for rows in held_out])

    def load(self, context: Context) -> Detector:
        return Linear(self, context)


def _margins(features: dict[str, Any], weights: dict[str, np.ndarray]) -> Any:
    return sum(matrix @ weights[name][:-1] + weights[name][-1] for name, matrix in features.items())


class Linear:
    def __init__(self, spec: LinearSpec, context: Context) -> None:
        self.task = context.task
        with np.load(context.folder / "weights.npz") as saved:
            self.saved = dict(saved)
        self.ngrams = NGrams.load(context.folder) if spec.ngrams else None
        self.embedder = spec.encoder and Embedders([spec.encoder], context.vectors).to_detect_with()

    def detect(self, texts: Sequence[str]) -> Detections:
        features, status, earlier_seconds = {}, None, 0.0
        if self.ngrams:
            features["ngrams"] = self.ngrams.transform(texts)
        if self.embedder:
            embedded = self.embedder.embed(texts, self.task.language)
            vectors = np.hstack(embedded.blocks)
            status, earlier_seconds = embedded.status, embedded.earlier_seconds
            features["vectors"] = (vectors - self.saved["centre"]) / self.saved["scale"]
        scores = Calibration.of(self.saved)(_margins(features, self.saved))
        found = decide(scores, self.task.single_label, self.saved["thresholds"], status)
        return replace(found, earlier_seconds=earlier_seconds)
