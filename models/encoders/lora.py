"""Low-rank adapters: a few trained weights beside a large model that stays as it is."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel, get_peft_model


def with_new_adapters(model: Any, rank: int) -> Any:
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
    model.save_pretrained(str(folder), save_embedding_layers=False)
    (folder / "README.md").unlink(missing_ok=True)  # An empty form.


def with_saved_adapters(model: Any, folder: Path) -> Any:
    """They stay apart: merged into 16-bit weights, much of them would be rounded away."""
    return PeftModel.from_pretrained(model, folder, autocast_adapter_dtype=False)
