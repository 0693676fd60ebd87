"""Running a model over texts, in batches of similar length."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from .devices import is_out_of_memory
from .tokens import Tokens

Forward = Callable[[dict[str, torch.Tensor]], torch.Tensor]
_TEXTS_TOKENISED_AT_ONCE = 2500


@dataclass(frozen=True)
class Slots:
    """The size of a batch, in tokens and padding."""

    least: int
    """A smaller one would take about as long, so up to here padding costs nothing."""
    most: int
    for_a_token: float = 1.1

    def texts(self, lengths: np.ndarray) -> int:
        """How many to take of these, which go from the longest down."""
        lengths = lengths[: max(1, self.most // lengths[0])]
        slots = lengths[0] * np.arange(1, len(lengths) + 1)
        is_good = (slots <= self.least) | (slots <= self.for_a_token * lengths.cumsum())
        return max(1, int(is_good.sum()))


ON_A_CPU, ON_A_CARD = Slots(512, 1024), Slots(4096, 32_768)
UNPADDED = Slots(0, 2048, for_a_token=1)
"""In 16 bits, padding changes the rounding. Without it a CPU gives a text one result in any batch."""


def slots_for(model: Any) -> Slots:
    if model.device.type != "cpu":
        return ON_A_CARD
    return ON_A_CPU if model.dtype == torch.float32 else UNPADDED


def run_over(
    texts: Sequence[str],
    tokenize: Callable[[list[str]], Tokens],
    forward: Forward,
    model: Any,
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's output, and whether it was cut. The next texts are tokenised meanwhile."""
    order = np.argsort([-len(text) for text in texts], kind="stable")
    chunks = np.array_split(order, -(-len(order) // _TEXTS_TOKENISED_AT_ONCE))
    outputs, is_cut = [], []
    with ThreadPoolExecutor(1) as tokenising:
        for tokens in tokenising.map(lambda rows: tokenize([texts[int(n)] for n in rows]), chunks):
            outputs.append(run_sorted(forward, tokens, model.device, slots_for(model)))
            is_cut.append(tokens.is_cut)
    back = np.argsort(order)
    return np.vstack(outputs)[back], np.concatenate(is_cut)[back]


@torch.inference_mode()
def run_sorted(forward: Forward, tokens: Tokens, device: torch.device, slots: Slots) -> np.ndarray:
    """Halves the batch when memory runs out. The outputs leave the device together, at the end."""
    order = np.argsort(-tokens.lengths, kind="stable")
    outputs, done = [], 0
    while done < len(order):
        batch = order[done : done + slots.texts(tokens.lengths[order[done:]])]
        try:
            outputs.append(forward(tokens.padded(batch, device)).float())
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise UserError(f"The model does not fit in the memory of {device}.") from None
            slots = replace(slots, most=len(batch) * int(tokens.lengths[batch[0]]) // 2)
            continue
        done += len(batch)
    found = torch.cat(outputs).cpu().numpy()[np.argsort(order)]
    if not np.isfinite(found).all():
        raise UserError("The model's numbers overflow. Set its precision to float32.")
    return found
