"""Tokenised texts, in flat arrays that are quick to pad."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch

from .devices import to_device_tensor

_DEFAULT_POSITIONS = 512


@dataclass(frozen=True)
class Tokens:
    """The tokens of many texts, without padding."""

    inputs: dict[str, np.ndarray]
    """The model's inputs except the attention mask, each with one text after the other."""
    lengths: np.ndarray
    is_truncated: np.ndarray
    pad_id: int

    @cached_property
    def _ends(self) -> np.ndarray:
        return np.cumsum(self.lengths)

    def padded(self, rows: np.ndarray, device: torch.device) -> dict[str, torch.Tensor]:
        """Return the model's inputs for these texts, padded on the right to the longest."""
        lengths = self.lengths[rows, None]
        positions = np.arange(lengths.max())
        is_token = positions < lengths
        starts = self._ends[rows, None] - lengths
        flat_indices = np.where(is_token, starts + positions, 0)
        batch = {
            name: np.where(is_token, values[flat_indices], _padding_value(name, self.pad_id))
            for name, values in self.inputs.items()
        }
        batch["attention_mask"] = is_token.astype(np.int64)
        return {name: to_device_tensor(values, device) for name, values in batch.items()}

    def with_suffix(self, ids: Sequence[int]) -> "Tokens":
        """Return a copy with these tokens inserted before each text's closing special token."""
        positions = np.repeat(self._ends - 1, len(ids))
        suffixes = np.tile(np.array(ids, np.int64), len(self.lengths))
        inputs = {}
        for name, values in self.inputs.items():
            # Other inputs, such as token types, repeat the closing token's value.
            inserted = suffixes if name == "input_ids" else values[positions]
            inputs[name] = np.insert(values, positions, inserted)
        return replace(self, inputs=inputs, lengths=self.lengths + len(ids))


def _padding_value(input_name: str, pad_id: int) -> int:
    return pad_id if input_name == "input_ids" else 0


def token_limit(tokenizer: Any, model: Any) -> int:
    """Return the most tokens that the model takes. Many tokenizers state no limit, or a wrong one."""
    positions = getattr(model.config, "max_position_embeddings", None) or _DEFAULT_POSITIONS
    embeddings = getattr(model.base_model, "embeddings", None)
    position_embeddings = getattr(embeddings, "position_embeddings", None)
    padding_index = getattr(position_embeddings, "padding_idx", None)
    # RoBERTa and its relatives number their positions from just after the padding index.
    reserved = 0 if padding_index is None else padding_index + 1
    return min(positions - reserved, tokenizer.model_max_length)


def tokenize(tokenizer: Any, texts: Sequence[str], limit: int, pair: str | None = None) -> Tokens:
    """Tokenise texts, truncating each to `limit` tokens. Special tokens in a text are plain text.

    `pair` is a second sequence to follow each text, and is never truncated.
    """
    pairs = [pair] * len(texts) if pair else None
    pad_id = tokenizer.pad_token_id
    options = {"truncation": "only_first", "split_special_tokens": True}
    encoded = tokenizer(
        list(texts), pairs, max_length=limit, return_attention_mask=False, **options
    )
    if encoded.encodings:
        is_truncated = [bool(encoding.overflowing) for encoding in encoded.encodings]
    else:  # A tokenizer in Python, such as BERTweet's, does not say what it left out.
        longer = tokenizer(list(texts), pairs, max_length=limit + 1, **options)["input_ids"]
        is_truncated = [len(ids) > limit for ids in longer]
    inputs = {}
    for name, rows in encoded.items():
        # A decoder's tokenizer adds no special token, so a text may have no tokens at all.
        placeholder = [_padding_value(name, pad_id)]
        inputs[name] = np.fromiter(
            chain.from_iterable(row or placeholder for row in rows), np.int64
        )
    lengths = np.maximum(list(map(len, encoded["input_ids"])), 1)
    return Tokens(inputs, lengths, np.array(is_truncated), pad_id)
