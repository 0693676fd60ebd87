"""Inference with a text-classification model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...core.detections import Detections, decide
from ..hub import Pretrained
from ..precision import InPrecision
from .batching import run_over
from .devices import placed, working_type
from .tokens import statuses, token_limit, tokenize


class Classifier:
    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        max_length: int | None,
        thresholds: np.ndarray | float = 0.5,
        intercepts: Sequence[float] | None = None,
    ) -> None:
        """`intercepts` stand in for the bias that a decoder's last layer lacks."""
        self.model, self.tokenizer, self.thresholds = model.eval(), tokenizer, thresholds
        limit, self.intercepts = token_limit(tokenizer, model), torch.tensor(intercepts or 0.0)
        self.limit = min(max_length or limit, limit)
        config = model.config
        config.use_cache = False
        self.single_label = (
            config.problem_type != "multi_label_classification" and config.num_labels > 1
        )

    def logits(
        self, texts: Sequence[str], pair: str | None = None
    ) -> tuple[torch.Tensor, list[str]]:
        tokens = partial(tokenize, self.tokenizer, limit=self.limit, pair=pair)
        logits, is_cut = run_over(texts, tokens, self.forward, self.model)
        return torch.from_numpy(logits) + self.intercepts, statuses(is_cut)

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.model(**batch).logits

    def detect(self, texts: Sequence[str]) -> Detections:
        logits, status = self.logits(texts)
        scores = logits.softmax(dim=1) if self.single_label else logits.sigmoid()
        return decide(scores.numpy(), self.single_label, self.thresholds, status)


def model_and_tokenizer(source: Pretrained, dtype: torch.dtype, **options: Any) -> tuple[Any, Any]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = source.load_part(AutoModelForSequenceClassification, dtype=dtype, **options)
    tokenizer, config = source.load_part(AutoTokenizer), model.config.get_text_config()
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    config.pad_token_id = tokenizer.pad_token_id  # A decoder is read at its last token before it.
    return model, tokenizer


def load_classifier(source: InPrecision, max_length: int | None) -> Classifier:
    device = source.torch_device()
    dtype = working_type(source.settled_precision(device.type == "cuda"), device)
    model, tokenizer = model_and_tokenizer(source, dtype)
    return Classifier(placed(model, device), tokenizer, max_length)
