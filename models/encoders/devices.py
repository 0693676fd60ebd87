"""A model on a device: its precision, its inputs, and the device's memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from ...workspace.machine import cpu_has_bfloat16


def half_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the device is fast at."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if device.type == "cpu" and cpu_has_bfloat16() else None


def working_type(precision: str, device: torch.device) -> torch.dtype:
    """A device that would have to emulate 16 bits is faster, and no less exact, in 32."""
    if precision == "float32":
        return torch.float32
    return torch.bfloat16 if device.type == "mps" else half_precision(device) or torch.float32


def sent(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, the copy does not wait for the card's earlier work."""
    tensor = torch.from_numpy(values)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def placed(model: Any, device: torch.device) -> Any:
    if device.type == "cuda":
        # cuDNN's attention, which torch prefers on an H100, plans each new shape for some 30 ms,
        # and batches that are sorted by length hardly ever repeat one.
        torch.backends.cuda.enable_cudnn_sdp(False)
    with needing_memory(f"The model does not fit in the memory of {device}."):
        return model.to(device)


def is_out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has an error class for it.
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))


@contextmanager
def needing_memory(otherwise: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise UserError(otherwise) from None
        raise
