"""The numeric precision of a model. It can change a label, so it is part of an identity."""

from typing import Literal

from ..workspace.machine import cpu_has_bfloat16
from .hub import Pretrained

Settled = Literal["float32", "bfloat16"]


class InPrecision(Pretrained):
    """A pretrained model that runs in 32 or 16 bits."""

    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto is bfloat16 where the hardware is fast at 16 bits."""

    def best_precision(self, on_gpu: bool) -> Settled:
        """Return what `auto` means on a machine with or without a GPU."""
        runs_on_gpu = self.device.startswith("cuda") or (on_gpu and self.device == "auto")
        return "bfloat16" if runs_on_gpu or cpu_has_bfloat16() else "float32"

    def settled_precision(self, on_gpu: bool) -> Settled:
        """Return the spec's precision, with `auto` replaced by the best one for the machine."""
        return self.best_precision(on_gpu) if self.precision == "auto" else self.precision
