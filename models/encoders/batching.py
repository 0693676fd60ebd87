"""Running a model over texts, in batches of similar length."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from .devices import is_out_of_memory
from .tokens import Tokens

Forward = Callable[[dict[str, torch.Tensor]], torch.Tensor]
"""Maps a padded batch to a tensor with a row for each text."""
_TEXTS_TOKENISED_AT_ONCE = 2500


@dataclass(frozen=True)
class BatchLimits:
    """Limits on the size of a batch, counted in tokens with their padding."""

    free_tokens: int
    """A smaller batch would take about as long, so up to this size padding costs nothing."""
    max_tokens: int
    max_padding_ratio: float = 1.1
    """The largest ratio of padded to real tokens, in a batch beyond `free_tokens`."""

    def batch_size(self, lengths: np.ndarray) -> int:
        """Return how many texts to put in the next batch, given lengths in descending order."""
        longest = lengths[0]
        lengths = lengths[: max(1, self.max_tokens // longest)]
        padded_sizes = longest * np.arange(1, len(lengths) + 1)
        is_small = padded_sizes <= self.free_tokens
        pads_little = padded_sizes <= self.max_padding_ratio * lengths.cumsum()
        return max(1, int((is_small | pads_little).sum()))


CPU_LIMITS = BatchLimits(free_tokens=512, max_tokens=1024)
GPU_LIMITS = BatchLimits(free_tokens=4096, max_tokens=32_768)
UNPADDED_LIMITS = BatchLimits(free_tokens=0, max_tokens=2048, max_padding_ratio=1)
"""In 16 bits, padding changes the rounding. Without it a CPU gives a text one result in any batch."""


def _limits_for(model: Any) -> BatchLimits:
    if model.device.type != "cpu":
        return GPU_LIMITS
    return CPU_LIMITS if model.dtype == torch.float32 else UNPADDED_LIMITS


def run_on_texts(
    texts: Sequence[str],
    tokenize: Callable[[list[str]], Tokens],
    forward: Forward,
    model: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's output, and whether the text was truncated.

    A second thread tokenises the next texts while the model runs.
    """

    def tokenize_rows(rows: np.ndarray) -> Tokens:
        return tokenize([texts[int(row)] for row in rows])

    order = np.argsort([-len(text) for text in texts], kind="stable")
    chunks = np.array_split(order, ceil(len(order) / _TEXTS_TOKENISED_AT_ONCE))
    outputs = []
    is_truncated = []
    with ThreadPoolExecutor(1) as executor:
        for tokens in executor.map(tokenize_rows, chunks):
            outputs.append(run_on_tokens(forward, tokens, model.device, _limits_for(model)))
            is_truncated.append(tokens.is_truncated)
    original_order = np.argsort(order)
    return np.vstack(outputs)[original_order], np.concatenate(is_truncated)[original_order]


@torch.inference_mode()
def run_on_tokens(
    forward: Forward, tokens: Tokens, device: torch.device, limits: BatchLimits
) -> np.ndarray:
    """Return each text's output. Batches go from long to short, and halve if memory runs out."""
    order = np.argsort(-tokens.lengths, kind="stable")
    outputs = []
    done = 0
    while done < len(order):
        remaining = order[done:]
        batch = remaining[: limits.batch_size(tokens.lengths[remaining])]
        try:
            outputs.append(forward(tokens.padded(batch, device)).float())
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise UserError(f"The model does not fit in the memory of {device}.") from None
            padded_size = len(batch) * int(tokens.lengths[batch[0]])
            limits = replace(limits, max_tokens=padded_size // 2)
            continue
        done += len(batch)
    # The outputs leave the device together, as each copy would wait for the GPU.
    results = torch.cat(outputs).cpu().numpy()[np.argsort(order)]
    if not np.isfinite(results).all():
        raise UserError("The model's numbers overflow. Set its precision to float32.")
    return results
