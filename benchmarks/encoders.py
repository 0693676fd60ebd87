"""Encoders, against the usual use of transformers. Loading is left out on both sides."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch.nn.functional import pad
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from affectbench.core.corpus import DetectionTask
from affectbench.models.encoders import training_loop
from affectbench.models.encoders.tokens import Tokens
from affectbench.models.registry import detector_spec
from affectbench.workspace.machine import cpu_lacks_int8
from harness import Row, corpus, load_detector, texts_of, timed


def inference() -> Iterator[Row]:
    """Time a published classifier in values precision, against transformers' `pipeline`."""
    texts = texts_of("dair-emotion", 600)
    spec = detector_spec("checkpoint")
    task = DetectionTask("en", ())
    theirs = pipeline("text-classification", spec.model, revision=spec.revision, device="cpu")
    theirs(texts[:5])
    outputs, their_seconds = timed(lambda: theirs(texts))
    expected = np.array([output["label"].lower() for output in outputs])
    variants = [
        ("checkpoint,precision=float32", "fp32", 1.7, 1),
        ("checkpoint", "by default", 1.7, 0.99),
    ]
    if not cpu_lacks_int8():
        variants.append(("checkpoint,quantize=int8", "int8", 3, 0.99))
    for reference, name, target, min_agreement in variants:
        ours = load_detector(reference, task)
        ours.detect(texts[:5])
        detections, seconds = timed(lambda ours=ours: ours.detect(texts))
        same = np.mean(np.array(spec.emotions(task))[detections.scores.argmax(axis=1)] == expected)
        yield Row(
            f"Encoder inference, {name}, against `pipeline()`",
            their_seconds / seconds,
            target,
            f"{same:.1%} of labels equal",
            same >= min_agreement,
        )


def int8() -> Iterator[Row]:
    """Time a classifier in 8 bits against the same in 32."""
    if cpu_lacks_int8():  # It is not used there.
        return
    texts = texts_of("dair-emotion", 600)

    def timed_labels(reference: str) -> tuple[np.ndarray, float]:
        detector = load_detector(reference, DetectionTask("en", ()))
        detector.detect(texts[:5])
        return timed(lambda: detector.detect(texts).predicted)

    exact, their_seconds = timed_labels("checkpoint,precision=float32")
    labels, seconds = timed_labels("checkpoint,quantize=int8")
    same = (exact == labels).all(axis=1).mean()
    yield Row(
        "`quantize=int8`, against our fp32",
        their_seconds / seconds,
        1,
        f"{same:.1%} of labels equal",
        same >= 0.99,
    )


def fine_tuning() -> Iterator[Row]:
    """Time one loop with and without fixed padding. Without dropout, the losses must agree."""
    tweets = corpus("dair-emotion-paper")
    spec = detector_spec("bert,epochs=1")
    texts = tweets.items["text"].to_list()[:128]
    gold = tweets.gold[:128]
    tokenizer = spec.load_part(AutoTokenizer)

    def timed_training() -> tuple[list[float], float]:
        torch.manual_seed(0)
        no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
        model = spec.load_part(
            AutoModelForSequenceClassification,
            num_labels=6,
            problem_type="single_label_classification",
            **no_dropout,
        )
        with tempfile.TemporaryDirectory() as folder:
            return timed(
                lambda: training_loop.fit(model, tokenizer, texts, gold, spec, Path(folder))
            )

    def padded_to_128(*arguments: object, real: Callable = Tokens.padded) -> dict:
        inputs = real(*arguments).items()  # BERT's padding is 0 in values of them.
        return {name: pad(values, (0, 128 - values.shape[1])) for name, values in inputs}

    losses, seconds = timed_training()
    with patch.object(Tokens, "padded", padded_to_128):
        their_losses, their_seconds = timed_training()
    gap = np.abs(np.subtract(losses, their_losses)).max()
    yield Row(
        "Fine-tuning, against padding to 128 tokens",
        their_seconds / seconds,
        2.5,
        f"losses within {gap:.3f}",
        gap < 0.05,
    )
