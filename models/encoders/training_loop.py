"""Seeded, resumable fine-tuning with batches of similar length."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ...core.errors import UserError
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...workspace.progress import progress
from .devices import explain_out_of_memory, half_precision, to_device_tensor
from .recipe import Recipe
from .resuming import Checkpoint
from .tokens import token_limit, tokenize

_BATCHES_SORTED_TOGETHER = 20
_STEPS_BETWEEN_LOSS_READS = 20  # Reading a loss waits for the GPU.
_MAX_GRADIENT_NORM = 1.0
_CLASS_WEIGHT_POWERS = {"none": 0, "square-root": 0.5, "balanced": 1}


def fit(
    model: Any, tokenizer: Any, texts: list[str], gold: np.ndarray, recipe: Recipe, folder: Path
) -> list[float]:
    """Train the model in place, and return the loss of each step.

    It resumes from a checkpoint in `folder`, if an earlier training was interrupted.
    """
    advice = "Lower train_batch_size or max_length, or set gradient_checkpointing or lora_rank."
    with explain_out_of_memory(f"{model.device} ran out of memory. {advice}"):
        return _fit(model, tokenizer, texts, gold, recipe, folder)


def _fit(
    model: Any, tokenizer: Any, texts: list[str], gold: np.ndarray, recipe: Recipe, folder: Path
) -> list[float]:
    device = model.device
    single_label = model.config.problem_type == "single_label_classification"
    tokens = tokenize(tokenizer, texts, min(recipe.max_length, token_limit(tokenizer, model)))
    batches = _plan_batches(tokens.lengths, recipe)
    class_weights = to_device_tensor(_class_weights(gold, recipe, single_label), device)
    _prepare_for_training(model, recipe)
    half_type = half_precision(device) if recipe.mixed_precision else None
    optimization = _Optimization(model, recipe, len(batches), half_type)
    checkpoint = Checkpoint(folder / "checkpoint.pt", model, optimization.stateful())
    losses = checkpoint.restore()
    unread_losses = []

    model.train()
    with progress("Training", len(batches)) as advance:
        advance(len(losses))
        for step in range(len(losses), len(batches)):
            rows = batches[step]
            torch.manual_seed(recipe.seed * 1_000_003 + step)  # Dropout repeats on resuming.
            with torch.autocast(device.type, half_type, enabled=half_type is not None):
                logits = model(**tokens.padded(rows, device)).logits
            labels = to_device_tensor(gold[rows], device)
            loss = masked_loss(logits.float(), labels, class_weights, single_label)
            optimization.step(loss)
            unread_losses.append(loss.detach())
            advance(1)

            should_save = checkpoint.is_due()
            is_last = step + 1 == len(batches)
            if should_save or is_last or len(unread_losses) == _STEPS_BETWEEN_LOSS_READS:
                losses += _read_losses(unread_losses)
                unread_losses = []
            if should_save:
                checkpoint.save(losses)
    model.eval()
    checkpoint.path.unlink(missing_ok=True)
    return losses


def _prepare_for_training(model: Any, recipe: Recipe) -> None:
    model.config.use_cache = False
    if recipe.freeze_embeddings:
        model.get_input_embeddings().requires_grad_(False)
    if recipe.gradient_checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": False})


class _Optimization:
    """AdamW with its learning-rate schedule, gradient clipping and, in float16, loss scaling."""

    def __init__(
        self, model: Any, recipe: Recipe, step_count: int, half_type: torch.dtype | None
    ) -> None:
        from transformers import get_scheduler

        self.device = model.device
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.AdamW(
            self.parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        shape = "linear" if recipe.decay == "linear" else "constant_with_warmup"
        warmup_steps = int(recipe.warmup * step_count)
        self.schedule = get_scheduler(shape, self.optimizer, warmup_steps, step_count)
        self.scaler = torch.GradScaler(self.device.type, enabled=half_type == torch.float16)

    def stateful(self) -> dict[str, Any]:
        """Return the objects that a checkpoint saves, under their names in its file."""
        return {"optimizer": self.optimizer, "schedule": self.schedule, "scaler": self.scaler}

    def step(self, loss: torch.Tensor) -> None:
        """Backpropagate a loss, and update the parameters."""
        self.scaler.scale(loss).backward()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(
            self.parameters, _MAX_GRADIENT_NORM, foreach=self.device.type != "mps"
        )
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.schedule.step()
        self.optimizer.zero_grad()


def _read_losses(losses: list[torch.Tensor]) -> list[float]:
    """Copy losses from the device, and stop a training that has diverged."""
    values = torch.stack(losses).tolist()
    if not np.isfinite(values).all():
        raise UserError("The training diverged. Lower learning_rate.")
    return [round(value, 5) for value in values]


def masked_loss(
    logits: torch.Tensor, gold: torch.Tensor, class_weights: torch.Tensor, single_label: bool
) -> torch.Tensor:
    """Return the mean cross-entropy. With several labels, those not annotated are left out."""
    if single_label:
        return functional.cross_entropy(logits, gold.argmax(dim=1), weight=class_weights)
    losses = functional.binary_cross_entropy_with_logits(
        logits, (gold == PRESENT).float(), pos_weight=class_weights, reduction="none"
    )
    is_known = gold != NOT_ANNOTATED  # Indexing by it would wait for the GPU.
    return (losses * is_known).sum() / is_known.sum()


def _plan_batches(lengths: np.ndarray, recipe: Recipe) -> list[np.ndarray]:
    """Return the rows of each batch of all epochs.

    An epoch shuffles the texts, sorts them by length within pools, and shuffles the batches. So
    batches need little padding, and still differ between epochs.
    """
    random = np.random.RandomState(recipe.seed)
    text_count = len(lengths)
    batch_size = recipe.train_batch_size
    pool_size = batch_size * _BATCHES_SORTED_TOGETHER
    batches = []
    for _ in range(recipe.epochs):
        pools = np.split(random.permutation(text_count), range(pool_size, text_count, pool_size))
        order = np.concatenate([pool[np.argsort(lengths[pool], kind="stable")] for pool in pools])
        epoch = np.split(order, range(batch_size, text_count, batch_size))
        batches += [epoch[index] for index in random.permutation(len(epoch))]
    return batches


def _class_weights(gold: np.ndarray, recipe: Recipe, single_label: bool) -> np.ndarray:
    """Return each emotion's weight in the loss: a power of how far its positives are outnumbered."""
    positives = np.maximum((gold == PRESENT).sum(axis=0), 1)
    others = positives.mean() if single_label else np.maximum((gold == ABSENT).sum(axis=0), 1)
    return ((others / positives) ** _CLASS_WEIGHT_POWERS[recipe.class_weights]).astype(np.float32)
