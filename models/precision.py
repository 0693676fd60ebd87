"""The precision that a model runs in. It can change a label, so it is part of an identity."""

from typing import Annotated, Literal

from ..core.specs import Formerly
from ..workspace.machine import cpu_has_bfloat16
from .hub import Pretrained

Settled = Literal["float32", "bfloat16"]


class InPrecision(Pretrained):
    precision: Annotated[Literal["auto", "float32", "bfloat16"], Formerly("float32")] = "auto"
    """auto is bfloat16 where the hardware is fast at 16 bits."""

    def best_precision(self, on_card: bool) -> Settled:
        is_card = self.device.startswith("cuda") or (on_card and self.device == "auto")
        return "bfloat16" if is_card or cpu_has_bfloat16() else "float32"

    def settled_precision(self, on_card: bool) -> Settled:
        return self.best_precision(on_card) if self.precision == "auto" else self.precision
