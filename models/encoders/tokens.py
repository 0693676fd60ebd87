"""Texts as tokens, in flat arrays that are quick to pad."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch

from .devices import sent


@dataclass(frozen=True)
class Tokens:
    columns: dict[str, np.ndarray]
    """The model's inputs but for the attention mask, with one text after the other."""
    lengths: np.ndarray
    is_cut: np.ndarray
    pad_id: int

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.cumsum(self.lengths)

    def padded(self, rows: np.ndarray, device: torch.device) -> dict[str, torch.Tensor]:
        lengths = self.lengths[rows, None]
        places = np.arange(lengths.max())
        is_token = places < lengths
        at = np.where(is_token, self._ends[rows, None] - lengths + places, 0)
        inputs = {
            name: np.where(is_token, values[at], self.pad_id if name == "input_ids" else 0)
            for name, values in self.columns.items()
        }
        inputs["attention_mask"] = is_token.astype(np.int64)
        return {name: sent(values, device) for name, values in inputs.items()}

    def with_ending(self, ids: Sequence[int]) -> "Tokens":
        """These come before each text's closing special token."""
        at = np.repeat(self._ends - 1, len(ids))
        ending = np.tile(np.array(ids, np.int64), len(self.lengths))
        columns = {
            name: np.insert(values, at, ending if name == "input_ids" else values[at])
            for name, values in self.columns.items()
        }
        return Tokens(columns, self.lengths + len(ids), self.is_cut, self.pad_id)


def token_limit(tokenizer: Any, model: Any) -> int:
    """The most tokens that the model takes. Many tokenizers state no limit, or a wrong one."""
    positions = getattr(model.config, "max_position_embeddings", None) or 512
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa and its relatives number their positions from just after the padding index.
    reserved = 0 if (index := getattr(table, "padding_idx", None)) is None else index + 1
    return min(positions - reserved, tokenizer.model_max_length)


def tokenize(tokenizer: Any, texts: Sequence[str], limit: int, pair: str | None = None) -> Tokens:
    pairs, pad_id = [pair] * len(texts) if pair else None, tokenizer.pad_token_id
    options = {"truncation": "only_first", "split_special_tokens": True}
    encoded = tokenizer(
        list(texts), pairs, max_length=limit, return_attention_mask=False, **options
    )
    if encoded.encodings:
        is_cut = [bool(encoding.overflowing) for encoding in encoded.encodings]
    else:  # A tokenizer in Python, such as BERTweet's, does not say what it left out.
        longer = tokenizer(list(texts), pairs, max_length=limit + 1, **options)["input_ids"]
        is_cut = [len(tokens) > limit for tokens in longer]
    # A decoder's tokenizer adds no special token, and may find none in a text.
    blank = {name: [pad_id if name == "input_ids" else 0] for name in encoded}
    columns = {
        name: np.fromiter(chain.from_iterable(row or blank[name] for row in rows), np.int64)
        for name, rows in encoded.items()
    }
    lengths = np.maximum(list(map(len, encoded["input_ids"])), 1)
    return Tokens(columns, lengths, np.array(is_cut), pad_id)


def statuses(is_cut: np.ndarray) -> list[str]:
    return np.where(is_cut, "truncated", "ok").tolist()
