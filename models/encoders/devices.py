"""Putting models and arrays on a torch device, choosing their types, and running out of memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError
from ...workspace.machine import cpu_has_bfloat16


def half_precision(device: torch.device) -> torch.dtype | None:
    """Return the 16-bit type that the device is fast at, or None if there is none."""
    if device.type == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_bfloat16 else torch.float16
    return torch.bfloat16 if device.type == "cpu" and cpu_has_bfloat16() else None


def compute_dtype(precision: str, device: torch.device) -> torch.dtype:
    """Return the type to compute in, for a spec's precision on a device.

    A device that would have to emulate 16 bits is faster, and no less exact, in 32.
    """
    if precision == "float32":
        return torch.float32
    if device.type == "mps":
        return torch.bfloat16
    return half_precision(device) or torch.float32


def to_device_tensor(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return an array as a tensor on the device."""
    tensor = torch.from_numpy(values)
    if device.type == "cuda":
        # From pinned memory, the copy does not wait for the GPU's earlier work.
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def move_to_device(model: Any, device: torch.device) -> Any:
    """Move a model to the device and return it. Raise `UserError` if it does not fit."""
    if device.type == "cuda":
        # cuDNN's attention, which torch prefers on an H100, plans each new shape for some 30 ms,
        # and batches that are sorted by length hardly ever repeat one.
        torch.backends.cuda.enable_cudnn_sdp(False)
    with explain_out_of_memory(f"The model does not fit in the memory of {device}."):
        return model.to(device)


def is_out_of_memory(error: RuntimeError) -> bool:
    """Recognise a failed allocation by its message, as only CUDA has an error class for it."""
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))


@contextmanager
def explain_out_of_memory(message: str) -> Iterator[None]:
    """Turn running out of memory inside the block into a `UserError` with this message."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise UserError(message) from None
        raise
