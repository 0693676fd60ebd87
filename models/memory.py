"""Making room on the GPU for the next model."""

import gc
import sys

from .embeddings import forget_embedders


def free_the_card() -> None:
    """vLLM does not start unless nearly all of the card is free."""
    if torch := sys.modules.get("torch"):
        forget_embedders()
        gc.collect()
        torch.cuda.empty_cache()
