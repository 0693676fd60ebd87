"""The keys and values of the start that a batch's prompts share, computed once."""

from copy import deepcopy
from itertools import takewhile
from typing import Any

import torch
from transformers import DynamicCache


def _shared_start(rows: list[list[int]]) -> list[int]:
    return [column[0] for column in takewhile(lambda c: len(set(c)) == 1, zip(*rows, strict=False))]


class PrefixCache:
    """It keeps what the last batch and the next one have in common."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.tokens: list[int] = []
        self.cache = DynamicCache()

    def fit(self, prompts: list[list[int]]) -> None:
        """Makes it hold the start of these prompts, and leaves at least a token of each."""
        prefix = _shared_start([prompt[:-1] for prompt in prompts])
        kept = len(_shared_start([self.tokens, prefix]))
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
        """Removes whatever a forward pass has added after the prefix."""
        if not self.tokens:
            self.cache = DynamicCache()
        elif (extra := self.cache.get_seq_length() - len(self.tokens)) > 0:
            self.cache.crop(-extra)

    def clear(self) -> None:
        """Empties it. After a failed pass, its layers may differ in length."""
        self.tokens, self.cache = [], DynamicCache()

    def repeated(self, count: int) -> DynamicCache:
        """Returns a copy for a batch of this many prompts."""
        copy = deepcopy(self.cache)
        copy.batch_repeat_interleave(count)
        return copy
