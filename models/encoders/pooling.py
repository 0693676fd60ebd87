"""A frozen encoder in memory, and the states that are read from it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from .batching import run_over
from .tokens import Tokens, token_limit, tokenize


class Pooling:
    def __init__(self, model: Any, tokenizer: Any, max_length: int) -> None:
        self.model, self.tokenizer, self.max_length = model.eval(), tokenizer, max_length

    def vectors(
        self, texts: Sequence[str], layers: Sequence[int], sentence: str, at_mask: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The means of these layers, then those at the sentence's mask; and which texts were cut."""
        tokenizer = self.tokenizer
        cue = tokenizer.encode(
            sentence.replace("{mask}", tokenizer.mask_token or ""), add_special_tokens=False
        )
        if sentence and tokenizer.mask_token_id not in cue:
            raise UserError("A cue needs {mask}, and its encoder must be a masked language model.")
        limit = min(self.max_length, token_limit(tokenizer, self.model) - len(cue))

        def tokens(chunk: list[str]) -> Tokens:
            return tokenize(tokenizer, chunk, limit).with_ending(cue)

        pooled = partial(self._pooled, layers, cue, at_mask)
        return run_over(texts, tokens, pooled, self.model)

    def _pooled(
        self, layers: Sequence[int], cue: list[int], at_mask: Sequence[int], batch: dict[str, Any]
    ) -> torch.Tensor:
        states = self.model(**batch, output_hidden_states=True).hidden_states
        lengths = batch["attention_mask"].sum(dim=1)
        shares = (batch["attention_mask"] / lengths[:, None])[:, None]
        pooled = [(shares @ states[n].float())[:, 0] for n in layers]
        if cue:
            place = lengths - 1 - len(cue) + cue.index(self.tokenizer.mask_token_id)
            rows = torch.arange(len(place), device=place.device)
            pooled += [states[n][rows, place].float() for n in at_mask]
        return torch.cat(pooled, dim=1)
