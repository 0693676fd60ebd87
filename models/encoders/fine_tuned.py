"""A transformer encoder, fine-tuned on a corpus and saved as a folder that transformers loads."""

import json
from typing import Any

import numpy as np
from pydantic import PositiveInt

from ...core.corpus import DetectionTask, Examples
from ...core.errors import Unavailable
from ...core.specs import Operational
from ...runtime.machine import gpus
from ...scoring.thresholds import ThresholdRule, choose_thresholds, threshold_facts
from ..base import Context, Detector, TrainableSpec
from ..held_out import split_off_held_out
from ..hub import Pretrained
from .recipe import Recipe


class FineTunedSpec(TrainableSpec, Pretrained, Recipe):
    batch_size: int = 1000
    threshold: ThresholdRule = "best-f1"
    max_train_texts: PositiveInt | None = None
    needs_gpu: Operational[bool] = False
    """Refuses to run on a CPU, where it would take days, unless `device` says cpu."""

    @property
    def uses_gpu(self) -> bool:
        return True

    @property
    def requires_gpu(self) -> bool:
        return self.needs_gpu and self.device == "auto"

    def check_machine(self) -> None:
        if self.requires_gpu and not gpus():
            raise Unavailable(f"{self.model} needs a GPU. To insist, add device=cpu or device=mps.")

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"model": self.fingerprint()}

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from .classifier import Classifier
        from .training_loop import fit

        task = context.task
        learning, held_out = split_off_held_out(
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
        losses = fit(model, tokenizer, learning, self, self.name, context)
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
