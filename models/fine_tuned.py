"""A transformer encoder, fine-tuned on a corpus and saved as a folder that transformers loads."""

import json
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ..core.corpus import Examples, Task
from ..core.errors import Unavailable
from ..core.machine import gpu_within_reach
from ..core.specs import Operational, Seed
from ..scoring.folds import example_folds
from ..scoring.thresholds import ThresholdRule, choose_thresholds, threshold_facts
from .base import Context, Detector, TrainableSpec
from .hub import Pretrained

_ENOUGH_DEV_TEXTS = 200


class FineTunedSpec(TrainableSpec, Pretrained):
    batch_size: int = 1000
    max_length: PositiveInt = 128
    train_batch_size: PositiveInt = 16
    epochs: PositiveInt = 4
    learning_rate: PositiveFloat = 3e-5
    warmup: float = Field(0.0, ge=0, lt=1)
    """The share of steps over which the rate rises."""
    decay: Literal["linear", "none"] = "linear"
    """Whether the rate then falls to zero."""
    weight_decay: float = Field(0.01, ge=0)
    class_weights: Literal["none", "balanced", "square-root"] = "none"
    freeze_embeddings: bool = False
    """Much faster for multilingual models, and it keeps their languages aligned."""
    mixed_precision: bool = True
    """Trains in 16 bits on CUDA, and on a CPU that has bfloat16 instructions."""
    threshold: ThresholdRule = "best-f1"
    seed: Seed = 0
    max_train_texts: PositiveInt | None = None
    needs_gpu: Operational[bool] = False
    """Refuses to run on a CPU, where it would take days, unless `device` says cpu."""

    @property
    def uses_gpu(self) -> bool:
        return True

    @property
    def requires_gpu(self) -> bool:
        return self.needs_gpu and self.device == "auto"

    def resources(self, task: Task) -> dict[str, Any]:
        if self.requires_gpu and not gpu_within_reach():
            raise Unavailable(f"{self.model} needs a GPU. To insist, add device=cpu or device=mps.")
        return {"model": self.fingerprint()}

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from .classifier import Classifier
        from .training_loop import fit

        task = context.task
        learning, held_out = divided(
            examples, task, self.threshold, self.max_train_texts, self.seed
        )
        torch.manual_seed(self.seed)
        tokenizer = self.load_part(AutoTokenizer)
        model = self.load_part(
            AutoModelForSequenceClassification,
            id2label=dict(enumerate(task.emotions)),
            label2id={name: index for index, name in enumerate(task.emotions)},
            problem_type=f"{'single' if task.single_label else 'multi'}_label_classification",
            ignore_mismatched_sizes=True,
            dtype="float32",
        ).to(self.torch_device())
        losses = fit(model, tokenizer, learning, self, context)
        thresholds = np.full(len(task.emotions), 0.5)
        if len(held_out):
            scores = Classifier(model, tokenizer, self.max_length).detect(held_out.texts).scores
            thresholds = choose_thresholds(self.threshold, scores, held_out.gold)
        model.save_pretrained(context.folder)
        tokenizer.save_pretrained(context.folder)
        (context.folder / "thresholds.json").write_text(json.dumps(thresholds.tolist()))
        facts = {"loss_curve": losses, "fitted_texts": len(learning), "device": model.device.type}
        return facts | threshold_facts(thresholds, task)

    def load(self, context: Context) -> Detector:
        from .classifier import load_classifier

        saved = Pretrained(model=str(context.folder), device=self.device)
        thresholds = np.array(json.loads((context.folder / "thresholds.json").read_text()))
        return load_classifier(saved, self.max_length, thresholds)


def divided(
    examples: Examples, task: Task, rule: ThresholdRule, at_most: int | None, seed: int
) -> tuple[Examples, Examples]:
    """The texts to fit on, and those to choose thresholds on: the dev split, else a fifth."""
    if at_most:
        examples = examples.subset(
            np.sort(np.random.RandomState(seed).permutation(len(examples))[:at_most])
        )
    if task.single_label or rule == "fixed":
        fitted = examples.subset(~examples.is_dev) if not examples.is_dev.all() else examples
        return fitted, examples.subset(np.arange(0))
    held_out = examples.is_dev
    if held_out.sum() < _ENOUGH_DEV_TEXTS or held_out.all():
        held_out = example_folds(examples, task.emotions) == 1
    return examples.subset(~held_out), examples.subset(held_out)
