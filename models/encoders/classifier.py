"""Inference with a text-classification model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ...core.detections import Detections, decide
from ..hub import Pretrained
from .batching import run_sorted, token_limit, tokenize


class Classifier:
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        max_length: int | None,
        thresholds: np.ndarray | float = 0.5,
    ) -> None:
        self.model, self.tokenizer, self.thresholds = model.eval(), tokenizer, thresholds
        limit = token_limit(tokenizer, model)
        self.limit = min(max_length or limit, limit)
        config = model.config
        self.single_label = (
            config.problem_type != "multi_label_classification" and config.num_labels > 1
        )

    def logits(
        self, texts: Sequence[str], pair: str | None = None
    ) -> tuple[torch.Tensor, list[str]]:
        rows, status = tokenize(self.tokenizer, texts, self.limit, pair)
        logits = run_sorted(self.forward, rows, self.tokenizer.pad_token_id, self.model.device)
        return torch.from_numpy(logits), status

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.model(**batch).logits

    def detect(self, texts: Sequence[str]) -> Detections:
        logits, status = self.logits(texts)
        scores = logits.softmax(dim=1) if self.single_label else logits.sigmoid()
        return decide(scores.numpy(), self.single_label, self.thresholds, status)


def model_and_tokenizer(source: Pretrained) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = source.load_part(AutoModelForSequenceClassification, dtype="float32")
    return model, source.load_part(AutoTokenizer)


def load_classifier(
    source: Pretrained, max_length: int | None, thresholds: np.ndarray | float = 0.5
) -> Classifier:
    model, tokenizer = model_and_tokenizer(source)
    return Classifier(model.to(source.torch_device()), tokenizer, max_length, thresholds)
