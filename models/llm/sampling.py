"""Sampling that depends on a request's seed, and not on its batch or on the device."""

import re
from random import Random
from typing import Any

import numpy as np
import torch

from ...core.chat import Request
from ..encoders.devices import sent

_CLOSED_OBJECT = re.compile(r'(?<!\\)"\s*\}')
_LOW_BITS = 2**32 - 1


class SeededSampling:
    """The Gumbel trick: the best token after adding noise is a sample."""

    def __init__(self, requests: list[Request], prompt_width: int, tokenizer: Any) -> None:
        self.requests, self.prompt_width, self.tokenizer = requests, prompt_width, tokenizer
        self.generators = [Random(request.seed) for request in requests]

    def __call__(self, input_ids: Any, scores: torch.Tensor) -> torch.Tensor:
        requests, device, written = self.requests, scores.device, input_ids[:, self.prompt_width :]
        if any(request.temperature for request in requests):
            keys = np.array([[g.getrandbits(32), g.getrandbits(32)] for g in self.generators])
            temperatures = np.array([[request.temperature] for request in requests], np.float32)
            scores += sent(temperatures, device) * gumbel(sent(keys, device), scores.shape[1])
        ends = np.array([written.shape[1] >= request.max_tokens for request in requests])
        if any(request.schema for request in requests):
            tails = map(self.tokenizer.decode, written[:, -4:].tolist())
            pairs = zip(requests, tails, strict=True)
            ends |= [bool(each.schema and _CLOSED_OBJECT.search(tail)) for each, tail in pairs]
        scores[:, self.tokenizer.eos_token_id].masked_fill_(sent(ends, device), torch.inf)
        return scores


def gumbel(keys: torch.Tensor, tokens: int) -> torch.Tensor:
    """For each pair of keys, a hash of each token. Torch's own generators differ between devices."""
    bits = _mixed(_mixed(torch.arange(tokens, device=keys.device) ^ keys[:, :1]) ^ keys[:, 1:])
    return -(-(((bits >> 9) + 0.5) / 2**23).log()).log()


def _mixed(bits: torch.Tensor) -> torch.Tensor:
    """A 32-bit hash with the constants of Wellons's Hash Prospector, whose products fit 63 bits."""
    bits = (bits ^ bits >> 16) * 0x21F0AAAD & _LOW_BITS
    bits = (bits ^ bits >> 15) * 0x735A2D97 & _LOW_BITS
    return bits ^ bits >> 15
