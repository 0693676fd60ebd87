"""Running an encoder over texts in length-sorted batches."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from ...core.errors import UserError

_TOKENS_PER_BATCH = {"cpu": 1024}
_TOKENS_PER_BATCH_ON_GPU = 32_768


def token_limit(tokenizer: Any, model: Any) -> int:
    """The most tokens that the model takes. Many tokenizers state no limit, or a wrong one."""
    positions = getattr(model.config, "max_position_embeddings", None) or 512
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    # RoBERTa and its relatives number their positions from just after the padding index.
    reserved = 0 if (index := getattr(table, "padding_idx", None)) is None else index + 1
    return min(positions - reserved, tokenizer.model_max_length)


def tokenize(
    tokenizer: Any, texts: Sequence[str], limit: int, pair: str | None = None
) -> tuple[list[dict[str, list[int]]], list[str]]:
    """The tokens of each text, and its status: truncated or ok."""
    pairs = [pair] * len(texts) if pair else None
    options = {"truncation": "only_first", "split_special_tokens": True}
    encoded = tokenizer(list(texts), pairs, max_length=limit, **options)
    rows = [
        dict(zip(encoded, values, strict=True)) for values in zip(*encoded.values(), strict=True)
    ]
    if encoded.encodings:
        cut = [bool(encoding.overflowing) for encoding in encoded.encodings]
    else:  # A tokenizer in Python, such as BERTweet's, does not say what it left out.
        longer = tokenizer(list(texts), pairs, max_length=limit + 1, **options)["input_ids"]
        cut = [len(tokens) > limit for tokens in longer]
    return rows, ["truncated" if is_cut else "ok" for is_cut in cut]


def padded(
    rows: Sequence[dict[str, list[int]]], pad_id: int, device: torch.device
) -> dict[str, torch.Tensor]:
    width = max(len(row["input_ids"]) for row in rows)
    return {
        key: torch.tensor(
            [
                row[key] + [pad_id if key == "input_ids" else 0] * (width - len(row[key]))
                for row in rows
            ],
            device=device,
        )
        for key in rows[0]
    }


def run_sorted(
    forward: Callable[[dict[str, torch.Tensor]], torch.Tensor],
    rows: Sequence[dict[str, list[int]]],
    pad_id: int,
    device: torch.device,
) -> np.ndarray:
    """The outputs of `forward`, in the order of `rows`. Halves the batch when memory runs out."""
    lengths = np.array([len(row["input_ids"]) for row in rows])
    order = np.argsort(-lengths, kind="stable")
    budget = _TOKENS_PER_BATCH.get(device.type, _TOKENS_PER_BATCH_ON_GPU)
    outputs, done = [], 0
    while done < len(order):
        batch = order[done : done + max(1, budget // lengths[order[done]])]
        try:
            with torch.inference_mode():
                output = forward(padded([rows[i] for i in batch], pad_id, device))
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise UserError(f"The model does not fit in the memory of {device}.") from None
            budget = len(batch) * lengths[batch[0]] // 2
            continue
        outputs.append(output.float().cpu().numpy())
        done += len(batch)
    return np.vstack(outputs)[np.argsort(order)]


def is_out_of_memory(error: RuntimeError) -> bool:
    # Only CUDA has an error class for it.
    return any(words in str(error) for words in ("out of memory", "can't allocate memory"))
