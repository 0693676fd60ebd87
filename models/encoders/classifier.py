"""Inference with a sequence classifier of transformers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...core.detections import Detections, apply_thresholds
from ..hub import Pretrained
from ..precision import InPrecision
from .batching import run_on_texts
from .devices import compute_dtype, move_to_device
from .tokens import token_limit, tokenize


class Classifier:
    """A sequence classifier with its tokenizer, as a detector of its own labels."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        max_length: int | None,
        thresholds: np.ndarray | float = 0.5,
        intercepts: Sequence[float] | None = None,
    ) -> None:
        """Wrap a model. `intercepts` stand in for the bias that a decoder's last layer lacks."""
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.thresholds = thresholds
        self.intercepts = torch.tensor(intercepts or 0.0)
        model_limit = token_limit(tokenizer, model)
        self.max_length = min(max_length or model_limit, model_limit)
        config = model.config
        config.use_cache = False
        self.single_label = (
            config.problem_type != "multi_label_classification" and config.num_labels > 1
        )

    def logits(
        self, texts: Sequence[str], pair: str | None = None
    ) -> tuple[torch.Tensor, list[str]]:
        """Return the texts' logits and statuses. `pair` is a second sequence to follow each text."""
        tokenize_texts = partial(tokenize, self.tokenizer, limit=self.max_length, pair=pair)
        logits, is_truncated = run_on_texts(texts, tokenize_texts, self.forward, self.model)
        status = np.where(is_truncated, "truncated", "ok").tolist()
        return torch.from_numpy(logits) + self.intercepts, status

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        """Return the logits of one padded batch."""
        return self.model(**batch).logits

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return the probabilities of the model's labels, and the labels that they give."""
        logits, status = self.logits(texts)
        scores = logits.softmax(dim=1) if self.single_label else logits.sigmoid()
        return apply_thresholds(scores.numpy(), self.single_label, self.thresholds, status)


def load_model_and_tokenizer(
    source: Pretrained, dtype: torch.dtype, **options: Any
) -> tuple[Any, Any]:
    """Load a sequence classifier on the CPU, and a tokenizer that can pad for it."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = source.load_part(AutoModelForSequenceClassification, dtype=dtype, **options)
    tokenizer = source.load_part(AutoTokenizer)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    # A decoder classifies a text at the last token before the padding.
    model.config.get_text_config().pad_token_id = tokenizer.pad_token_id
    return model, tokenizer


def load_classifier(source: InPrecision, max_length: int | None) -> Classifier:
    """Load a published classifier on its device, in its precision."""
    device = source.torch_device()
    dtype = compute_dtype(source.settled_precision(device.type == "cuda"), device)
    model, tokenizer = load_model_and_tokenizer(source, dtype)
    return Classifier(move_to_device(model, device), tokenizer, max_length)
