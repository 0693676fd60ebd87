"""Encoders, against transformers' own ways. Loading is left out on both sides."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.models.base import Context
from affectbench.models.encoders import training_loop
from affectbench.models.registry import detector_spec
from harness import Row, corpus, loaded, texts_of, timed


def inference() -> Iterator[Row]:
    texts, spec, task = (
        texts_of("dair-emotion", 600),
        detector_spec("checkpoint"),
        DetectionTask("en", ()),
    )
    theirs = pipeline("text-classification", spec.model, revision=spec.revision, device="cpu")
    theirs(texts[:5])
    said, their_seconds = timed(lambda: theirs(texts))
    expected = np.array([each["label"].lower() for each in said])
    for reference, name, target, least in (
        ("checkpoint", "fp32", 1.7, 1),
        ("checkpoint,quantize=int8", "int8", 3, 0.99),
    ):
        ours = loaded(reference, task)
        ours.detect(texts[:5])
        found, seconds = timed(lambda ours=ours: ours.detect(texts))
        same = np.mean(np.array(spec.emotions(task))[found.scores.argmax(axis=1)] == expected)
        yield Row(
            f"Encoder inference, {name}, against `pipeline()`",
            their_seconds / seconds,
            target,
            f"{same:.1%} of labels equal",
            same >= least,
        )


def fine_tuning() -> Iterator[Row]:
    """The same loop, batches and precision. Without dropout, padding must not change the loss."""
    tweets, spec = corpus("dair-emotion-paper"), detector_spec("bert,epochs=1")
    examples = Examples(
        tweets.items["text"].to_list()[:128], tweets.gold[:128], np.zeros(128, bool)
    )
    tokenizer = spec.load_part(AutoTokenizer)

    def trained() -> tuple[list[float], float]:
        torch.manual_seed(0)
        no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
        model = spec.load_part(AutoModelForSequenceClassification, num_labels=6, **no_dropout)
        with tempfile.TemporaryDirectory() as folder:
            return timed(
                lambda: training_loop.fit(
                    model, tokenizer, examples, spec, Context(tweets.task, Path(folder))
                )
            )

    def padded_to_128(rows: list[Any], *_: object) -> Any:
        return tokenizer.pad(rows, padding="max_length", max_length=128, return_tensors="pt")

    (losses, seconds), ours = trained(), training_loop.padded
    training_loop.padded = padded_to_128
    their_losses, their_seconds = trained()
    training_loop.padded = ours
    gap = np.abs(np.subtract(losses, their_losses)).max()
    yield Row(
        "Fine-tuning, against padding to 128 tokens",
        their_seconds / seconds,
        2.5,
        f"losses within {gap:.3f}",
        gap < 0.05,
    )
