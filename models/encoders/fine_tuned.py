"""A transformer encoder, fine-tuned on a corpus and saved as a folder that transformers loads."""

import json
from typing import Any

import numpy as np

from ...core.corpus import DetectionTask, Examples
from ...core.errors import Unavailable, UserError
from ...core.specs import Operational
from ...runtime.machine import gpus
from ...scoring.calibration import Calibration
from ...scoring.thresholds import threshold_facts
from ..base import Context, Detector
from ..held_out import HoldsOutSpec
from ..hub import Pretrained
from .recipe import Recipe


class FineTunedSpec(HoldsOutSpec, Pretrained, Recipe):
    batch_size: int = 1000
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

    def reveals(self) -> list[str]:
        return [
            "Its vocabulary is the base model's. But a fine-tuned network can memorise: its weights "
            "show which word pieces the training texts held, and may give away parts of them."
        ]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from .classifier import Classifier
        from .training_loop import fit

        task = context.task
        learning, held_out = self.split_off_held_out(examples, task)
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
        classifier = Classifier(model, tokenizer, self.max_length)
        calibration, thresholds = self.tuned(
            lambda texts: classifier.logits(texts)[0].numpy(), held_out, task
        )
        _fold_into_head(calibration, model)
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


def _fold_into_head(calibration: Calibration, model: Any) -> None:
    """So that any program that loads the folder gets the calibrated scores."""
    import torch

    *_, head = (
        layer
        for layer in model.modules()
        if isinstance(layer, torch.nn.Linear) and layer.out_features == model.config.num_labels
    )
    slopes, intercepts = map(head.weight.new_tensor, (calibration.slopes, calibration.intercepts))
    if head.bias is None and intercepts.any():
        raise UserError("This model's last layer has no bias to calibrate. Add calibrate=false.")
    with torch.no_grad():
        head.weight.mul_(slopes[:, None])
        if head.bias is not None:
            head.bias.mul_(slopes).add_(intercepts)
