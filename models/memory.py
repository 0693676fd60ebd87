"""Giving a card's memory back."""

import gc
import sys


def free_the_card() -> None:
    """Dropped models have cycles, and torch keeps for itself what they free."""
    if not (torch := sys.modules.get("torch")):
        return
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        gc.collect()
        torch.mps.empty_cache()
