"""A key-value cache for the prefix that a batch's prompts share, so that it is computed once."""

from copy import deepcopy
from typing import Any

import torch
from transformers import DynamicCache


def _common_prefix(rows: list[list[int]]) -> list[int]:
    prefix = []
    for column in zip(*rows, strict=False):
        if len(set(column)) > 1:
            break
        prefix.append(column[0])
    return prefix


class PrefixCache:
    """The keys and values of a prefix. What one batch's prefix shares with the next is reused."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.tokens: list[int] = []
        self.cache = DynamicCache()

    def fit(self, prompts: list[list[int]]) -> None:
        """Cache the common prefix of these prompts, leaving at least one token of each outside."""
        prefix = _common_prefix([prompt[:-1] for prompt in prompts])
        kept = len(_common_prefix([self.tokens, prefix]))
        self.tokens = prefix[:kept]
        self.crop()
        if kept < len(prefix):
            new = torch.tensor([prefix[kept:]], device=self.model.device)
            try:
                self.model(input_ids=new, cache=self.cache, use_cache=True, logits_to_keep=1)
            except RuntimeError:
                self.clear()
                raise
        self.tokens = prefix

    def crop(self) -> None:
        """Remove whatever a forward pass has added after the prefix."""
        if not self.tokens:
            self.cache = DynamicCache()
            return
        extra = self.cache.get_seq_length() - len(self.tokens)
        if extra > 0:
            self.cache.crop(-extra)

    def clear(self) -> None:
        """Empty the cache. Call it after a failed pass, which may leave layers of unequal length."""
        self.tokens = []
        self.cache = DynamicCache()

    def repeated(self, count: int) -> DynamicCache:
        """Return a copy of the cache for a batch of this many prompts."""
        copy = deepcopy(self.cache)
        copy.batch_repeat_interleave(count)
        return copy
