"""Seeded, resumable fine-tuning with batches of similar length."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...core.corpus import ABSENT, NOT_ANNOTATED, PRESENT, Examples
from ...core.errors import UserError
from ...runtime.progress import log, progress
from ..base import Context
from .batching import is_out_of_memory, padded, token_limit, tokenize
from .recipe import Recipe

CHECKPOINT_SECONDS = 120
_BATCHES_SORTED_TOGETHER = 20


def fit(
    model: Any, tokenizer: Any, examples: Examples, spec: Recipe, name: str, context: Context
) -> list[float]:
    """Trains the model in place, and returns the loss of each step."""
    from transformers import get_scheduler

    device, single_label = model.device, context.task.single_label
    rows, _ = tokenize(
        tokenizer, examples.texts, min(spec.max_length, token_limit(tokenizer, model))
    )
    batches = _batches(np.array([len(row["input_ids"]) for row in rows]), spec)
    gold = torch.tensor(examples.gold, device=device)
    weights = torch.tensor(_class_weights(examples.gold, spec, single_label), device=device)
    model.get_input_embeddings().requires_grad_(not spec.freeze_embeddings)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(
        trained, spec.learning_rate, weight_decay=spec.weight_decay, fused=True
    )
    shape = "linear" if spec.decay == "linear" else "constant_with_warmup"
    schedule = get_scheduler(shape, optimizer, int(spec.warmup * len(batches)), len(batches))
    half = _half_precision(device) if spec.mixed_precision else None
    scaler = torch.GradScaler(device.type, enabled=half == torch.float16)
    parts = {"model": model, "optimizer": optimizer, "schedule": schedule, "scaler": scaler}
    checkpoint = Checkpoint(context.folder / "checkpoint.pt", parts)
    losses = checkpoint.restore()

    model.train()
    with progress(f"Training {name}", len(batches)) as advance:
        advance(len(losses))
        for batch in batches[len(losses) :]:
            torch.manual_seed(spec.seed * 1_000_003 + len(losses))  # Dropout repeats on resuming.
            inputs = padded([rows[i] for i in batch], tokenizer.pad_token_id, device)
            try:
                with torch.autocast(device.type, half, enabled=half is not None):
                    logits = model(**inputs).logits
                loss = masked_loss(logits.float(), gold[batch], weights, single_label)
                scaler.scale(loss).backward()
            except RuntimeError as error:
                if is_out_of_memory(error):
                    raise UserError(
                        f"{device} ran out of memory. Lower train_batch_size."
                    ) from None
                raise
            if not loss.isfinite():
                raise UserError("The training diverged. Lower learning_rate.")
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=device.type != "mps")
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            optimizer.zero_grad()
            losses.append(round(loss.item(), 5))
            checkpoint.save_if_due(losses)
            advance(1)
    model.eval()
    checkpoint.path.unlink(missing_ok=True)
    return losses


def masked_loss(
    logits: torch.Tensor, gold: torch.Tensor, weights: torch.Tensor, single_label: bool
) -> torch.Tensor:
    if single_label:
        return functional.cross_entropy(logits, gold.argmax(dim=1), weight=weights)
    each = functional.binary_cross_entropy_with_logits(
        logits, (gold == PRESENT).float(), pos_weight=weights, reduction="none"
    )
    return each[gold != NOT_ANNOTATED].mean()


def _batches(lengths: np.ndarray, spec: Recipe) -> list[np.ndarray]:
    random, size = np.random.RandomState(spec.seed), spec.train_batch_size
    batches, span = [], size * _BATCHES_SORTED_TOGETHER
    for _ in range(spec.epochs):
        pools = np.split(random.permutation(len(lengths)), range(span, len(lengths), span))
        order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
        epoch = np.split(order, range(size, len(order), size))
        batches += [epoch[index] for index in random.permutation(len(epoch))]
    return batches


def _class_weights(gold: np.ndarray, spec: Recipe, single_label: bool) -> np.ndarray:
    present = np.maximum((gold == PRESENT).sum(axis=0), 1)
    others = present.mean() if single_label else np.maximum((gold == ABSENT).sum(axis=0), 1)
    power = {"none": 0, "square-root": 0.5, "balanced": 1}[spec.class_weights]
    return ((others / present) ** power).astype(np.float32)


def _half_precision(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return None


class Checkpoint:
    def __init__(self, path: Path, parts: dict[str, Any]) -> None:
        self.path, self.parts, self.saved_at = path, parts, time.monotonic()

    def restore(self) -> list[float]:
        if not self.path.exists():
            return []
        saved = torch.load(self.path, map_location="cpu", weights_only=True)
        for name, part in self.parts.items():
            part.load_state_dict(saved[name])
        log.info("Resuming the training at step %d", len(saved["losses"]))
        return saved["losses"]

    def save_if_due(self, losses: list[float]) -> None:
        if time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
            draft = self.path.with_suffix(".new")
            with draft.open("wb") as file:
                torch.save(
                    {k: part.state_dict() for k, part in self.parts.items()} | {"losses": losses},
                    file,
                )
            draft.replace(self.path)
            self.saved_at = time.monotonic()
