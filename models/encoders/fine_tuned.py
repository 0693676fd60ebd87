"""A transformer, fine-tuned on a corpus and saved as a folder that transformers or peft loads."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...core.corpus import DetectionTask, Examples
from ...core.errors import Unavailable
from ...core.specs import Operational
from ...workspace.machine import gpus
from ..base import Context, Detector
from ..calibration import Calibration
from ..held_out import HoldsOutSpec
from ..hub import UNUSABLE_GPU_MESSAGE, Pretrained
from ..precision import InPrecision
from ..thresholds import threshold_facts
from .recipe import Recipe

if TYPE_CHECKING:
    import torch

_THRESHOLDS_FILE = "thresholds.json"
_INTERCEPTS_FILE = "intercepts.json"


class FineTunedSpec(HoldsOutSpec, InPrecision, Recipe):
    """A pretrained transformer with a new classification head, tuned in full or through LoRA."""

    scores_are_probabilities: ClassVar[bool] = True
    batch_size: int = 1000
    needs_gpu: Operational[bool] = False
    """Refuses to run on a CPU, where it would take days, unless `device` says cpu."""

    @property
    def uses_gpu(self) -> bool:
        """True, for the transformer."""
        return True

    @property
    def requires_gpu(self) -> bool:
        """Whether the spec asks for a GPU, and the user has named no device."""
        return self.needs_gpu and self.device == "auto"

    def check_machine(self) -> None:
        """Raise `Unavailable` if it requires a GPU, and there is none that torch can use."""
        if not self.requires_gpu:
            return
        if not gpus():
            raise Unavailable(f"{self.model} needs a GPU. To insist, add device=cpu or device=mps.")
        import torch

        if not torch.cuda.is_available():
            raise Unavailable(f"{self.model} needs a GPU. {UNUSABLE_GPU_MESSAGE}")

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the base model's fingerprint."""
        return {"model": self.fingerprint()}

    def reveals(self) -> list[str]:
        """Say that a network can memorise its training texts."""
        return [
            "Its vocabulary is the base model's. But a fine-tuned network can memorise: its weights "
            "show which word pieces the training texts held, and may give away parts of them."
        ]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Fine-tune the model, and tune its calibration and thresholds on held-out texts."""
        import torch

        from .classifier import Classifier
        from .devices import half_precision, move_to_device
        from .training_loop import fit

        task = context.task
        device = self.torch_device()
        training, held_out = self.split_off_held_out(examples, task)
        torch.manual_seed(self.seed)
        mixed_precision = self.mixed_precision and not self._overflows_in(half_precision(device))
        recipe = self.model_copy(update={"mixed_precision": mixed_precision})
        # Under LoRA the base model is frozen, so its weights can be held in 16 bits.
        frozen_type = half_precision(device) if self.lora_rank and mixed_precision else None
        model, tokenizer = self._load_base(task, frozen_type or torch.float32)
        if self.lora_rank:
            from .lora import with_new_adapters

            model = with_new_adapters(model, self.lora_rank)
        model = move_to_device(model, device)
        losses = fit(model, tokenizer, training.texts, training.gold, recipe, context.folder)

        classifier = Classifier(model, tokenizer, self.max_length)
        with torch.autocast(device.type, frozen_type, enabled=frozen_type is not None):
            calibration, thresholds = self.tune(
                lambda texts: classifier.logits(texts)[0].numpy(), held_out, task
            )
        self._save(model, tokenizer, calibration, thresholds, context.folder)
        facts = {"loss_curve": losses, "fitted_texts": len(training), "device": device.type}
        return facts | threshold_facts(thresholds, task)

    def _save(
        self,
        model: Any,
        tokenizer: Any,
        calibration: Calibration,
        thresholds: np.ndarray,
        folder: Path,
    ) -> None:
        intercepts = _fold_into_head(calibration, model)
        if intercepts:
            (folder / _INTERCEPTS_FILE).write_text(json.dumps(intercepts))
        if self.lora_rank:
            from .lora import save_adapters

            save_adapters(model, folder)
        else:
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
        (folder / _THRESHOLDS_FILE).write_text(json.dumps(thresholds.tolist()))

    def _overflows_in(self, dtype: "torch.dtype | None") -> bool:
        """Return whether a model pretrained in bfloat16 would run in float16, as on older GPUs."""
        import torch
        from transformers import AutoConfig

        return dtype == torch.float16 and self.load_part(AutoConfig).dtype == torch.bfloat16

    def _load_base(self, task: DetectionTask, dtype: "torch.dtype") -> tuple[Any, Any]:
        """Load the pretrained model, with a head for the task's emotions, and its tokenizer."""
        from .classifier import load_model_and_tokenizer

        return load_model_and_tokenizer(
            self,
            dtype,
            id2label=dict(enumerate(task.emotions)),
            label2id={name: index for index, name in enumerate(task.emotions)},
            problem_type=f"{'single' if task.single_label else 'multi'}_label_classification",
            ignore_mismatched_sizes=True,
        )

    def load(self, context: Context) -> Detector:
        """Return the fine-tuned model, or the base model with the saved adapters."""
        import torch

        from .classifier import Classifier, load_model_and_tokenizer
        from .devices import compute_dtype, move_to_device

        folder = context.folder
        device = self.torch_device()
        dtype = compute_dtype(self.settled_precision(device.type == "cuda"), device)
        if self.lora_rank:
            from .lora import with_saved_adapters

            base_type = torch.float32 if self._overflows_in(dtype) else dtype
            model, tokenizer = self._load_base(context.task, base_type)
            model = with_saved_adapters(model, folder)
        else:
            model, tokenizer = load_model_and_tokenizer(Pretrained(model=str(folder)), dtype)
        thresholds = np.array(json.loads((folder / _THRESHOLDS_FILE).read_text()))
        intercepts = None
        if (folder / _INTERCEPTS_FILE).exists():
            intercepts = json.loads((folder / _INTERCEPTS_FILE).read_text())
        return Classifier(
            move_to_device(model, device), tokenizer, self.max_length, thresholds, intercepts
        )


def _fold_into_head(calibration: Calibration, model: Any) -> list[float] | None:
    """Build the calibration into the last layer, so that any program gets calibrated scores.

    Returns:
        The intercepts if the last layer has no bias to hold them, and else None.
    """
    import torch

    *_, head = (
        layer
        for layer in model.modules()
        if isinstance(layer, torch.nn.Linear) and layer.out_features == model.config.num_labels
    )
    slopes = head.weight.new_tensor(calibration.slopes)
    intercepts = head.weight.new_tensor(calibration.intercepts)
    with torch.no_grad():
        head.weight.mul_(slopes[:, None])
        if head.bias is None:
            return intercepts.tolist()
        head.bias.mul_(slopes).add_(intercepts)
    return None
