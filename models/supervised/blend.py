"""Kernel ridge regression on n-grams and on several encoders' hidden layers at once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import PositiveFloat

from ...core.corpus import NOT_ANNOTATED, DetectionTask, Examples
from ...core.detections import Detections, decide
from ...scoring.folds import assign_folds, example_groups
from ...scoring.thresholds import ThresholdRule, choose_thresholds, threshold_facts
from ..base import Context, Detector, TrainableSpec
from ..encoders.embeddings import Embedded, Encoder, embedder, standardization
from .ngrams import NGrams

_NGRAM_WEIGHT = 0.5  # Words and characters each have length one.
MOST_TEXTS_AT_ONCE = 8000
"""The work grows with the cube of this. More texts are fitted in parts, which are averaged."""


class BlendSpec(TrainableSpec):
    batch_size: int = 1000
    encoders: tuple[Encoder, ...] = ()
    regularization: PositiveFloat = 2.5
    threshold: ThresholdRule = "expected-f1"

    @property
    def uses_gpu(self) -> bool:
        return bool(self.encoders)

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"encoders": [encoder.fingerprint() for encoder in self.encoders]}

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        task, gold, ngrams = context.task, examples.gold, NGrams()
        counts, saved = ngrams.fit_transform(examples.texts), {}
        embedded = [
            embedder(e, task.language).embed(examples.texts, remember=True) for e in self.encoders
        ]
        blocks = [block for each in embedded for block in each.blocks]
        for index, block in enumerate(blocks):
            centre, scale = saved[f"standard_{index}"] = np.array(standardization(block))
            saved[f"vectors_{index}"] = ((block - centre) / scale).astype(np.float16)

        groups = example_groups(examples)
        folds = assign_folds(examples.texts, gold, task.emotions, groups)
        parts = -(-len(gold) // MOST_TEXTS_AT_ONCE)
        order = np.argsort(np.random.RandomState(0).permutation(len(gold))[groups], kind="stable")
        weights, held_out = np.zeros(gold.shape), np.zeros(gold.shape)
        means = (gold == 1).sum(axis=0) / np.maximum((gold != NOT_ANNOTATED).sum(axis=0), 1)
        for start, end in pairwise(np.linspace(0, len(gold), parts + 1).astype(int)):
            rows = order[start:end]
            kernel = (counts[rows] @ counts[rows].T).toarray() * _NGRAM_WEIGHT
            for index in range(len(blocks)):
                vectors = saved[f"vectors_{index}"][rows].astype(np.float32)
                kernel += _similarity(vectors, vectors)
            fitted = _ridge(kernel, gold[rows], means, folds[rows], self.regularization)
            weights[rows], held_out[rows] = fitted[0] / parts, fitted[1]

        saved["calibration"] = _calibration(held_out, gold)
        scores = _probabilities(held_out, saved["calibration"])
        saved["thresholds"] = choose_thresholds(self.threshold, scores, gold)
        saved |= {
            "weights": weights,
            "ngram_weights": (counts.T @ weights * _NGRAM_WEIGHT).astype(np.float32),
        }
        ngrams.save(context.folder)
        np.savez(context.folder / "weights.npz", **saved)
        return threshold_facts(saved["thresholds"], task)

    def load(self, context: Context) -> Detector:
        return Blend(self, context)


def _similarity(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The Gaussian kernel."""
    return np.exp(a @ b.T - (a * a).sum(axis=1)[:, None] / 2 - (b * b).sum(axis=1) / 2)


def _ridge(
    kernel: np.ndarray,
    gold: np.ndarray,
    means: np.ndarray,
    folds: np.ndarray,
    regularization: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's weights, and its margins from a model that has not seen its fold."""
    weights, held_out = np.zeros(gold.shape), np.zeros(gold.shape)
    masks, which = np.unique(gold.T != NOT_ANNOTATED, axis=0, return_inverse=True)
    for index, mask in enumerate(masks):
        rows, columns = np.flatnonzero(mask), np.flatnonzero(which == index)
        cells = np.ix_(rows, columns)
        inverse = np.linalg.inv(kernel[np.ix_(rows, rows)] + regularization * np.eye(len(rows)))
        targets = gold[cells] - means[columns]
        weights[cells] = solved = inverse @ targets
        # The inverse gives each fold's errors without fitting again.
        for fold in np.unique(folds[rows]):
            inside = folds[rows] == fold
            errors = np.linalg.solve(inverse[np.ix_(inside, inside)], solved[inside])
            held_out[np.ix_(rows[inside], columns)] = targets[inside] - errors
    return weights, held_out


def _calibration(margins: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """For each emotion, the slope and the intercept that turn margins into log odds (Platt)."""
    from sklearn.linear_model import LogisticRegression

    lines = []
    for margin, labels in zip(margins.T, gold.T, strict=True):
        margin, labels = margin[labels != NOT_ANNOTATED], labels[labels != NOT_ANNOTATED]
        if len(set(labels)) < 2:
            lines.append([0, 10 if labels.any() else -10])
            continue
        model = LogisticRegression(C=100).fit(margin[:, None], labels)
        # With a handful of examples the slope can come out negative, which would reverse the model.
        lines.append([max(model.coef_.item(), 1.0), np.asarray(model.intercept_).item()])
    return np.array(lines, float).T


def _probabilities(margins: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    slope, intercept = calibration
    return (1 + np.tanh((margins * slope + intercept) / 2)) / 2


class Blend:
    def __init__(self, spec: BlendSpec, context: Context) -> None:
        self.task, self.ngrams = context.task, NGrams.load(context.folder)
        with np.load(context.folder / "weights.npz") as saved:
            self.saved = {
                name: array.astype(np.float32) if "vectors" in name else array
                for name, array in saved.items()
            }
        self.embedders = [embedder(encoder, self.task.language) for encoder in spec.encoders]

    def detect(self, texts: Sequence[str]) -> Detections:
        embedded = Embedded.joined([each.embed(texts) for each in self.embedders], len(texts))
        margins = self.ngrams.transform(texts) @ self.saved["ngram_weights"]
        for index, block in enumerate(embedded.blocks):
            centre, scale = self.saved[f"standard_{index}"]
            similar = _similarity((block - centre) / scale, self.saved[f"vectors_{index}"])
            margins = margins + similar @ self.saved["weights"]
        scores = _probabilities(margins, self.saved["calibration"])
        found = decide(scores, self.task.single_label, self.saved["thresholds"], embedded.status)
        return replace(found, earlier_seconds=embedded.earlier_seconds)
