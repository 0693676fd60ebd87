"""The hyperparameters of fine-tuning, in a module that imports nothing heavy."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from ...core.specs import Operational, Seed, Spec


class Recipe(Spec):
    """The hyperparameters of fine-tuning."""

    max_length: PositiveInt = 128
    train_batch_size: PositiveInt = 16
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat = 3e-5
    warmup: float = Field(0.0, ge=0, lt=1)
    """The share of steps over which the learning rate rises."""
    decay: Literal["linear", "none"] = "linear"
    """Whether the learning rate then falls to zero."""
    weight_decay: float = Field(0.01, ge=0)
    class_weights: Literal["none", "balanced", "square-root"] = "none"
    freeze_embeddings: bool = False
    """Much faster for multilingual models, and it keeps their languages aligned."""
    mixed_precision: bool = True
    """Trains in 16 bits on CUDA, and on a CPU that has bfloat16 instructions."""
    lora_rank: PositiveInt | None = None
    """Trains only low-rank adapters and the last layer, which is how a large decoder fits a GPU."""
    gradient_checkpointing: Operational[bool] = False
    """Takes a third longer, and far less memory."""
    seed: Seed = 0
