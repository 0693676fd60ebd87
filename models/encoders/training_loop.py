"""Seeded, resumable fine-tuning with batches of similar length."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...core.errors import UserError
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...workspace.progress import progress
from .devices import half_precision, needing_memory, sent
from .recipe import Recipe
from .resuming import Checkpoint
from .tokens import token_limit, tokenize

_BATCHES_SORTED_TOGETHER = 20
_STEPS_BETWEEN_LOOKS = 20  # Reading a loss waits for the card.


def fit(
    model: Any, tokenizer: Any, texts: list[str], gold: np.ndarray, spec: Recipe, folder: Path
) -> list[float]:
    """Trains the model in place, and returns the loss of each step."""
    advice = "Lower train_batch_size or max_length, or set gradient_checkpointing or lora_rank."
    with needing_memory(f"{model.device} ran out of memory. {advice}"):
        return _fit(model, tokenizer, texts, gold, spec, folder)


def _fit(
    model: Any, tokenizer: Any, texts: list[str], gold: np.ndarray, spec: Recipe, folder: Path
) -> list[float]:
    from transformers import get_scheduler

    device, single_label = model.device, model.config.problem_type == "single_label_classification"
    tokens = tokenize(tokenizer, texts, min(spec.max_length, token_limit(tokenizer, model)))
    batches = _batches(tokens.lengths, spec)
    weights = sent(_class_weights(gold, spec, single_label), device)
    model.config.use_cache = False
    if spec.freeze_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if spec.gradient_checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": False})
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(
        trained, spec.learning_rate, weight_decay=spec.weight_decay, fused=True
    )
    shape = "linear" if spec.decay == "linear" else "constant_with_warmup"
    schedule = get_scheduler(shape, optimizer, int(spec.warmup * len(batches)), len(batches))
    half = half_precision(device) if spec.mixed_precision else None
    scaler = torch.GradScaler(device.type, enabled=half == torch.float16)
    parts = {"optimizer": optimizer, "schedule": schedule, "scaler": scaler}
    checkpoint = Checkpoint(folder / "checkpoint.pt", model, parts)
    losses, unread = checkpoint.restore(), []

    model.train()
    with progress("Training", len(batches)) as advance:
        advance(len(losses))
        for step, batch in enumerate(batches[len(losses) :], len(losses)):
            torch.manual_seed(spec.seed * 1_000_003 + step)  # Dropout repeats on resuming.
            with torch.autocast(device.type, half, enabled=half is not None):
                logits = model(**tokens.padded(batch, device)).logits
            loss = masked_loss(logits.float(), sent(gold[batch], device), weights, single_label)
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=device.type != "mps")
            scaler.step(optimizer)
            scaler.update()
            schedule.step()
            optimizer.zero_grad()
            unread.append(loss.detach())
            advance(1)
            is_due = checkpoint.is_due()
            if is_due or len(unread) == _STEPS_BETWEEN_LOOKS or step + 1 == len(batches):
                losses, unread = losses + _read(unread), []
            if is_due:
                checkpoint.save(losses)
    model.eval()
    checkpoint.path.unlink(missing_ok=True)
    return losses


def _read(losses: list[torch.Tensor]) -> list[float]:
    if not np.isfinite(values := torch.stack(losses).tolist()).all():
        raise UserError("The training diverged. Lower learning_rate.")
    return [round(value, 5) for value in values]


def masked_loss(
    logits: torch.Tensor, gold: torch.Tensor, weights: torch.Tensor, single_label: bool
) -> torch.Tensor:
    if single_label:
        return functional.cross_entropy(logits, gold.argmax(dim=1), weight=weights)
    each = functional.binary_cross_entropy_with_logits(
        logits, (gold == PRESENT).float(), pos_weight=weights, reduction="none"
    )
    counts = gold != NOT_ANNOTATED  # Indexing by it would wait for the card.
    return (each * counts).sum() / counts.sum()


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
