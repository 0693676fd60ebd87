"""Encoders, against transformers' own ways. Loading is left out on both sides."""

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
        ("checkpoint,precision=float32", "fp32", 1.7, 1),
        ("checkpoint", "by default", 1.7, 0.99),
        *[("checkpoint,quantize=int8", "int8", 3, 0.99)] * (not cpu_lacks_int8()),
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


def int8() -> Iterator[Row]:
    if cpu_lacks_int8():  # It is not used there.
        return
    texts, task = texts_of("dair-emotion", 600), DetectionTask("en", ())
    found = []
    for reference in ("checkpoint,precision=float32", "checkpoint,quantize=int8"):
        (ours := loaded(reference, task)).detect(texts[:5])
        found.append(timed(lambda ours=ours: ours.detect(texts).predicted))
    (exact, their_seconds), (labels, seconds) = found
    same = (exact == labels).all(axis=1).mean()
    yield Row(
        "`quantize=int8`, against our fp32",
        their_seconds / seconds,
        1,
        f"{same:.1%} of labels equal",
        same >= 0.99,
    )


def fine_tuning() -> Iterator[Row]:
    """The same loop, batches and precision. Without dropout, padding must not change the loss."""
    tweets, spec = corpus("dair-emotion-paper"), detector_spec("bert,epochs=1")
    texts, gold = tweets.items["text"].to_list()[:128], tweets.gold[:128]
    tokenizer = spec.load_part(AutoTokenizer)

    def trained() -> tuple[list[float], float]:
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
        inputs = real(*arguments).items()  # BERT's padding is 0 in each of them.
        return {name: pad(each, (0, 128 - each.shape[1])) for name, each in inputs}

    losses, seconds = trained()
    with patch.object(Tokens, "padded", padded_to_128):
        their_losses, their_seconds = trained()
    gap = np.abs(np.subtract(losses, their_losses)).max()
    yield Row(
        "Fine-tuning, against padding to 128 tokens",
        their_seconds / seconds,
        2.5,
        f"losses within {gap:.3f}",
        gap < 0.05,
    )
