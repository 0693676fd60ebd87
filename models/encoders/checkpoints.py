"""Ready models: any text classifier, and zero-shot detection with an NLI model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from ...core.corpus import DetectionTask
from ...core.detections import Detections, decide
from ...core.errors import UserError, suggest_choices
from ...core.labels import emotion_name
from ...workspace.machine import cpu_lacks_int8
from ...workspace.progress import log
from ..base import Context, Detector, DetectorSpec
from ..precision import InPrecision

if TYPE_CHECKING:
    from .classifier import Classifier


class _ReadySpec(DetectorSpec, InPrecision):
    batch_size: int = 1000
    max_length: PositiveInt | None = None
    """The default is the model's own limit."""
    threshold: float = Field(default=0.5, ge=0, le=1)

    @property
    def uses_gpu(self) -> bool:
        return True

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"model": self.fingerprint()}

    def own_labels(self) -> list[str]:
        config = json.loads(self.file("config.json").read_bytes())
        if not any(
            "ForSequenceClassification" in name for name in config.get("architectures") or ()
        ):
            raise UserError(
                f"{self.model} is not a text classifier. Train it: fine-tuned,model={self.model}"
            )
        names = config.get("id2label") or {
            n: f"LABEL_{n}" for n in range(config.get("num_labels", 2))
        }
        return [names[key] for key in sorted(names, key=int)]


class CheckpointSpec(_ReadySpec):
    label_map: dict[str, str] = {}
    """From the model's labels to emotions. Several labels may stand for one emotion."""
    quantize: Literal["int8"] | None = None
    """Runs it through ONNX Runtime on the CPU, in 8 bits. That may change a few labels."""

    def for_machine(self, on_card: bool) -> Self:
        if not self.quantize:
            return super().for_machine(on_card)
        if not cpu_lacks_int8():
            return self.model_copy(update={"precision": "float32"})  # What it is converted from.
        log.warning("%s runs without quantize: on this CPU, 8 bits would be slower", self.name)
        return self.model_copy(update={"quantize": None}).for_machine(on_card)

    def mapped_labels(self) -> list[str]:
        own = [emotion_name(label) for label in self.own_labels()]
        mapping = {emotion_name(old): emotion_name(new) for old, new in self.label_map.items()}
        if unknown := sorted(mapping.keys() - set(own)):
            raise UserError(
                f"{self.model} has no label '{unknown[0]}'. {suggest_choices(unknown[0], own)}"
            )
        names = [mapping.get(label, label) for label in own]
        if any(name.removeprefix("label ").isdigit() for name in names):
            raise UserError(
                f"{self.model} does not name its labels. Map them all, as in "
                "label_map.LABEL_0=anger,label_map.LABEL_1=joy."
            )
        return names

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.mapped_labels()))

    def load(self, context: Context) -> Detector:
        from .classifier import load_classifier

        belongs = np.array(self.mapped_labels())[:, None] == np.array(self.emotions(context.task))
        if not self.quantize:
            return Mapped(load_classifier(self, self.max_length), belongs, self.threshold)
        from .quantized import Quantized

        return Mapped(Quantized(self, self.max_length), belongs, self.threshold)


@dataclass(frozen=True)
class Mapped:
    classifier: "Classifier"
    belongs: np.ndarray
    """Whether each of the model's labels stands for each emotion."""
    threshold: float

    def detect(self, texts: Sequence[str]) -> Detections:
        found, single_label = self.classifier.detect(texts), self.classifier.single_label
        spread = found.scores[:, :, None] * self.belongs
        # Classes that exclude each other add up; independent labels do not.
        scores = spread.sum(axis=1) if single_label else spread.max(axis=1)
        return decide(scores, single_label, self.threshold, found.status)


class ZeroShotSpec(_ReadySpec):
    batch_size: int = 200
    hypothesis: str = Field(default="This text expresses {emotion}.", pattern=r"\{emotion\}")

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        if not task.emotions:
            raise UserError(f"{self.name} needs a corpus with labels, to know what to look for.")
        return super().resources(task) | {"single_label": task.single_label}

    def load(self, context: Context) -> Detector:
        from .classifier import load_classifier

        labels = [label.lower() for label in self.own_labels()]
        entails = [n for n, label in enumerate(labels) if label.startswith("entail")]
        denies = [n for n, label in enumerate(labels) if label.startswith(("contra", "not_entail"))]
        if not entails or not denies:
            raise UserError(
                f"{self.model} is not an NLI model: its labels are {', '.join(labels)}."
            )
        classifier = load_classifier(self, self.max_length)
        return ZeroShot(classifier, self, context.task, entails[0], denies[0])


@dataclass(frozen=True)
class ZeroShot:
    classifier: "Classifier"
    spec: ZeroShotSpec
    task: DetectionTask
    entails: int
    denies: int

    def detect(self, texts: Sequence[str]) -> Detections:
        import torch

        claims = [self.spec.hypothesis.replace("{emotion}", e) for e in self.task.emotions]
        outputs = [self.classifier.logits(texts, claim) for claim in claims]
        logits = torch.stack([each for each, _ in outputs], dim=1)
        if self.task.single_label:
            scores = logits[..., self.entails].softmax(dim=1)
        else:
            scores = (logits[..., self.entails] - logits[..., self.denies]).sigmoid()
        status = [
            "truncated" if "truncated" in each else "ok"
            for each in zip(*(s for _, s in outputs), strict=True)
        ]
        return decide(scores.numpy(), self.task.single_label, self.spec.threshold, status)
