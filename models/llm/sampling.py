"""Sampling that depends on a request's seed, and not on its batch or on the device."""

import re
from random import Random
from typing import Any

import numpy as np
import torch

from ...core.chat import Request
from ..encoders.devices import to_device_tensor

_CLOSED_OBJECT = re.compile(r'(?<!\\)"\s*\}')
_LOW_BITS = 2**32 - 1


class SeededSampling:
    """A logits processor that makes greedy decoding sample, and that ends finished answers.

    It uses the Gumbel-max trick: the best token after adding Gumbel noise, scaled by the
    temperature, is a sample from the softmax at that temperature.

    Args:
        requests: The request of each row of the batch.
        prompt_width: The length of the padded prompts, in tokens.
        tokenizer: The model's tokenizer.
    """

    def __init__(self, requests: list[Request], prompt_width: int, tokenizer: Any) -> None:
        self.requests = requests
        self.prompt_width = prompt_width
        self.tokenizer = tokenizer
        self.generators = [Random(request.seed) for request in requests]

    def __call__(self, input_ids: Any, scores: torch.Tensor) -> torch.Tensor:
        """Change the next token's scores, of shape (rows, vocabulary), in place."""
        requests = self.requests
        device = scores.device
        if any(request.temperature for request in requests):
            keys = np.array([[rng.getrandbits(32), rng.getrandbits(32)] for rng in self.generators])
            temperatures = np.array([[request.temperature] for request in requests], np.float32)
            scores += to_device_tensor(temperatures, device) * gumbel(
                to_device_tensor(keys, device), scores.shape[1]
            )
        is_finished = self._finished_rows(input_ids[:, self.prompt_width :])
        scores[:, self.tokenizer.eos_token_id].masked_fill_(
            to_device_tensor(is_finished, device), torch.inf
        )
        return scores

    def _finished_rows(self, generated: torch.Tensor) -> np.ndarray:
        """Return whether each row has reached its token limit or closed its JSON object."""
        requests = self.requests
        is_finished = np.array([generated.shape[1] >= request.max_tokens for request in requests])
        if any(request.schema for request in requests):
            tails = map(self.tokenizer.decode, generated[:, -4:].tolist())
            is_finished |= [
                bool(request.schema and _CLOSED_OBJECT.search(tail))
                for request, tail in zip(requests, tails, strict=True)
            ]
        return is_finished


def gumbel(keys: torch.Tensor, vocabulary_size: int) -> torch.Tensor:
    """Return Gumbel noise of shape (rows, vocabulary_size), from 32-bit keys of shape (rows, 2).

    The noise is a hash of the keys and the token, as torch's generators differ between devices.
    """
    token_ids = torch.arange(vocabulary_size, device=keys.device)
    bits = _hash32(_hash32(token_ids ^ keys[:, :1]) ^ keys[:, 1:])
    uniform = ((bits >> 9) + 0.5) / 2**23
    return -(-uniform.log()).log()


def _hash32(bits: torch.Tensor) -> torch.Tensor:
    """Hash 32-bit values, with constants from Wellons's Hash Prospector. Products fit 63 bits."""
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD) & _LOW_BITS
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & _LOW_BITS
    return bits ^ (bits >> 15)
