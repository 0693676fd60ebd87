"""Low-rank adaptation (LoRA; Hu et al., 2021): a few trained weights beside a frozen model."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel, get_peft_model


def with_new_adapters(model: Any, rank: int) -> Any:
    """Freeze a classifier, and add trainable adapters of this rank to all its linear layers."""
    config = LoraConfig(
        task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
    )
    model.name_or_path = model.config.name_or_path = ""  # peft would save a folder's path.
    adapted = get_peft_model(model, config)
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # Small steps are lost in 16 bits.
    return adapted


def save_adapters(model: Any, folder: Path) -> None:
    """Save the adapters and the classification head, without the base model."""
    model.save_pretrained(str(folder), save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # peft's model card is an empty template.


def with_saved_adapters(model: Any, folder: Path) -> Any:
    """Load adapters without merging them, as 16-bit weights would round much of them away."""
    return PeftModel.from_pretrained(model, folder, autocast_adapter_dtype=False)
