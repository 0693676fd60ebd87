"""A transformer, fine-tuned on a corpus and saved as a folder that transformers or peft loads."""

import json
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.corpus import DetectionTask, Examples
from ...core.errors import Unavailable
from ...core.specs import Operational
from ...workspace.machine import gpus
from ..base import Context, Detector
from ..calibration import Calibration
from ..held_out import HoldsOutSpec
from ..hub import UNUSABLE_CARD, Pretrained
from ..precision import InPrecision
from ..thresholds import threshold_facts
from .recipe import Recipe

if TYPE_CHECKING:
    import torch

_THRESHOLDS, _INTERCEPTS = "thresholds.json", "intercepts.json"


class FineTunedSpec(HoldsOutSpec, InPrecision, Recipe):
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
        if self.requires_gpu:
            import torch

            if not torch.cuda.is_available():
                raise Unavailable(f"{self.model} needs a GPU. {UNUSABLE_CARD}")

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"model": self.fingerprint()}

    def reveals(self) -> list[str]:
        return [
            "Its vocabulary is the base model's. But a fine-tuned network can memorise: its weights "
            "show which word pieces the training texts held, and may give away parts of them."
        ]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import torch

        from .classifier import Classifier
        from .devices import half_precision, placed
        from .training_loop import fit

        task, folder, device = context.task, context.folder, self.torch_device()
        learning, held_out = self.split_off_held_out(examples, task)
        torch.manual_seed(self.seed)
        is_mixed = self.mixed_precision and not self._overflows_in(half_precision(device))
        recipe = self.model_copy(update={"mixed_precision": is_mixed})
        half = half_precision(device) if self.lora_rank and is_mixed else None
        model, tokenizer = self._base(task, half or torch.float32)
        if self.lora_rank:
            from .lora import with_new_adapters

            model = with_new_adapters(model, self.lora_rank)
        losses = fit(
            placed(model, device), tokenizer, learning.texts, learning.gold, recipe, folder
        )
        classifier = Classifier(model, tokenizer, self.max_length)
        with torch.autocast(device.type, half, enabled=half is not None):
            calibration, thresholds = self.tuned(
                lambda texts: classifier.logits(texts)[0].numpy(), held_out, task
            )
        if intercepts := _fold_into_head(calibration, model):
            (folder / _INTERCEPTS).write_text(json.dumps(intercepts))
        if self.lora_rank:
            from .lora import save_adapters

            save_adapters(model, folder)
        else:
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        (folder / _THRESHOLDS).write_text(json.dumps(thresholds.tolist()))
        facts = {"loss_curve": losses, "fitted_texts": len(learning), "device": device.type}
        return facts | threshold_facts(thresholds, task)

    def _overflows_in(self, dtype: "torch.dtype | None") -> bool:
        """Models that were trained in bfloat16 may overflow in float16, which older cards use."""
        import torch
        from transformers import AutoConfig

        return dtype == torch.float16 and self.load_part(AutoConfig).dtype == torch.bfloat16

    def _base(self, task: DetectionTask, dtype: "torch.dtype") -> tuple[Any, Any]:
        from .classifier import model_and_tokenizer

        return model_and_tokenizer(
            self,
            dtype,
            id2label=dict(enumerate(task.emotions)),
            label2id={name: index for index, name in enumerate(task.emotions)},
            problem_type=f"{'single' if task.single_label else 'multi'}_label_classification",
            ignore_mismatched_sizes=True,
        )

    def load(self, context: Context) -> Detector:
        import torch

        from .classifier import Classifier, model_and_tokenizer
        from .devices import placed, working_type

        folder, device = context.folder, self.torch_device()
        dtype = working_type(self.settled_precision(device.type == "cuda"), device)
        if self.lora_rank:
            from .lora import with_saved_adapters

            model, tokenizer = self._base(
                context.task, torch.float32 if self._overflows_in(dtype) else dtype
            )
            model = with_saved_adapters(model, folder)
        else:
            model, tokenizer = model_and_tokenizer(Pretrained(model=str(folder)), dtype)
        thresholds = np.array(json.loads((folder / _THRESHOLDS).read_text()))
        intercepts = (
            json.loads(path.read_text()) if (path := folder / _INTERCEPTS).exists() else None
        )
        return Classifier(placed(model, device), tokenizer, self.max_length, thresholds, intercepts)


def _fold_into_head(calibration: Calibration, model: Any) -> list[float] | None:
    """So that any program that loads the folder gets the calibrated scores. Returns the intercepts
    if the last layer has no bias to hold them.
    """
    import torch

    *_, head = (
        layer
        for layer in model.modules()
        if isinstance(layer, torch.nn.Linear) and layer.out_features == model.config.num_labels
    )
    slopes, intercepts = map(head.weight.new_tensor, (calibration.slopes, calibration.intercepts))
    with torch.no_grad():
        head.weight.mul_(slopes[:, None])
        if head.bias is None:
            return intercepts.tolist()
        head.bias.mul_(slopes).add_(intercepts)
    return None
