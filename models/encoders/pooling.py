"""Pooling a loaded encoder's hidden states into a vector for each text."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from .batching import run_on_texts
from .tokens import Tokens, token_limit, tokenize


class Pooling:
    """A frozen encoder in memory, with its tokenizer."""

    def __init__(self, model: Any, tokenizer: Any, max_length: int) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.max_length = max_length

    def vectors(
        self, texts: Sequence[str], layers: Sequence[int], cue: str, mask_layers: Sequence[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's vector, and whether the text was truncated.

        Args:
            texts: The texts to embed.
            layers: The layers whose means over the tokens begin the vector.
            cue: A sentence with {mask} to put after each text, or an empty string.
            mask_layers: The layers whose states at the cue's mask end the vector.
        """
        tokenizer = self.tokenizer
        masked_cue = cue.replace("{mask}", tokenizer.mask_token or "")
        cue_ids = tokenizer.encode(masked_cue, add_special_tokens=False)
        if cue and tokenizer.mask_token_id not in cue_ids:
            raise UserError("A cue needs {mask}, and its encoder must be a masked language model.")
        limit = min(self.max_length, token_limit(tokenizer, self.model) - len(cue_ids))

        def tokenize_with_cue(chunk: list[str]) -> Tokens:
            return tokenize(tokenizer, chunk, limit).with_suffix(cue_ids)

        forward = partial(self._pool, layers, cue_ids, mask_layers)
        return run_on_texts(texts, tokenize_with_cue, forward, self.model)

    def _pool(
        self,
        layers: Sequence[int],
        cue_ids: list[int],
        mask_layers: Sequence[int],
        batch: dict[str, Any],
    ) -> torch.Tensor:
        """Return the vectors of one padded batch."""
        states = self.model(**batch, output_hidden_states=True).hidden_states
        lengths = batch["attention_mask"].sum(dim=1)
        token_weights = (batch["attention_mask"] / lengths[:, None])[:, None]
        pooled = [(token_weights @ states[layer].float())[:, 0] for layer in layers]
        if cue_ids:
            cue_starts = lengths - 1 - len(cue_ids)  # One special token follows the cue.
            mask_positions = cue_starts + cue_ids.index(self.tokenizer.mask_token_id)
            rows = torch.arange(len(mask_positions), device=mask_positions.device)
            pooled += [states[layer][rows, mask_positions].float() for layer in mask_layers]
        return torch.cat(pooled, dim=1)
