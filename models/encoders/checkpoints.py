"""Detectors from published checkpoints: any text classifier, and zero-shot with an NLI model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt

from ...core.corpus import DetectionTask
from ...core.detections import Detections, apply_thresholds
from ...core.errors import UserError, suggest_choices
from ...core.labels import emotion_name
from ...workspace.machine import cpu_lacks_int8
from ...workspace.progress import log
from ..base import Context, Detector, DetectorSpec
from ..precision import InPrecision

if TYPE_CHECKING:
    from .classifier import Classifier


class _ClassifierSpec(DetectorSpec, InPrecision):
    """A sequence classifier that is used as it was published."""

    scores_are_probabilities: ClassVar[bool] = True
    batch_size: int = 1000
    max_length: PositiveInt | None = None
    """The default is the model's own limit."""
    threshold: float = Field(default=0.5, ge=0, le=1)

    @property
    def uses_gpu(self) -> bool:
        """True, for the transformer."""
        return True

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the model's fingerprint."""
        return {"model": self.fingerprint()}

    def model_labels(self) -> list[str]:
        """Return the labels in the model's configuration, in the order of its outputs."""
        config = json.loads(self.file("config.json").read_bytes())
        architectures = config.get("architectures") or ()
        if not any("ForSequenceClassification" in name for name in architectures):
            raise UserError(
                f"{self.model} is not a text classifier. Train it: fine-tuned,model={self.model}"
            )
        labels = config.get("id2label")
        if not labels:
            return [f"LABEL_{index}" for index in range(config.get("num_labels", 2))]
        return [labels[index] for index in sorted(labels, key=int)]


class CheckpointSpec(_ClassifierSpec):
    """A published classifier whose labels are emotions, or are mapped to emotions."""

    label_map: dict[str, str] = {}
    """From the model's labels to emotions. Several labels may stand for one emotion."""
    quantize: Literal["int8"] | None = None
    """Runs it through ONNX Runtime on the CPU, in 8 bits. That may change a few labels."""

    def for_machine(self, on_gpu: bool) -> Self:
        """Return a copy that suits the machine, without `quantize` where 8 bits would be slower."""
        if not self.quantize:
            return super().for_machine(on_gpu)
        if not cpu_lacks_int8():
            return self.model_copy(update={"precision": "float32"})  # What it is converted from.
        log.warning("%s runs without quantize: on this CPU, 8 bits would be slower", self.name)
        return self.model_copy(update={"quantize": None}).for_machine(on_gpu)

    def mapped_labels(self) -> list[str]:
        """Return the emotion that each of the model's outputs stands for."""
        labels = [emotion_name(label) for label in self.model_labels()]
        mapping = {emotion_name(old): emotion_name(new) for old, new in self.label_map.items()}
        unknown = sorted(mapping.keys() - set(labels))
        if unknown:
            raise UserError(
                f"{self.model} has no label '{unknown[0]}'. {suggest_choices(unknown[0], labels)}"
            )
        emotions = [mapping.get(label, label) for label in labels]
        if any(emotion.removeprefix("label ").isdigit() for emotion in emotions):
            raise UserError(
                f"{self.model} does not name its labels. Map them all, as in "
                "label_map.LABEL_0=anger,label_map.LABEL_1=joy."
            )
        return emotions

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return the model's distinct emotions, whatever the task."""
        return tuple(dict.fromkeys(self.mapped_labels()))

    def load(self, context: Context) -> Detector:
        """Return the classifier, with its labels mapped to emotions."""
        from .classifier import load_classifier

        mapping = np.array(self.mapped_labels())[:, None] == np.array(self.emotions(context.task))
        if self.quantize:
            from .quantized import QuantizedClassifier

            classifier = QuantizedClassifier(self, self.max_length)
        else:
            classifier = load_classifier(self, self.max_length)
        return MappedClassifier(classifier, mapping, self.threshold)


@dataclass(frozen=True)
class MappedClassifier:
    """A classifier whose labels are merged into emotions."""

    classifier: "Classifier"
    mapping: np.ndarray
    """Shape (labels, emotions): whether each of the model's labels stands for each emotion."""
    threshold: float

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score an emotion by the sum of its labels if they exclude each other, else by the top one."""
        by_label = self.classifier.detect(texts)
        single_label = self.classifier.single_label
        mapped = by_label.scores[:, :, None] * self.mapping
        scores = mapped.sum(axis=1) if single_label else mapped.max(axis=1)
        return apply_thresholds(scores, single_label, self.threshold, by_label.status)


class ZeroShotSpec(_ClassifierSpec):
    """Zero-shot detection as entailment (Yin, Hay and Roth, 2019), with a hypothesis an emotion."""

    batch_size: int = 200
    hypothesis: str = Field(default="This text expresses {emotion}.", pattern=r"\{emotion\}")

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the model's fingerprint, and whether one label has to be chosen."""
        if not task.emotions:
            raise UserError(f"{self.name} needs a corpus with labels, to know what to look for.")
        return super().resources(task) | {"single_label": task.single_label}

    def load(self, context: Context) -> Detector:
        """Return the detector, or refuse a model without labels for entailment and its denial."""
        from .classifier import load_classifier

        labels = [label.lower() for label in self.model_labels()]
        entailment = _first_with_prefix(labels, ("entail",))
        contradiction = _first_with_prefix(labels, ("contra", "not_entail"))
        if entailment is None or contradiction is None:
            raise UserError(
                f"{self.model} is not an NLI model: its labels are {', '.join(labels)}."
            )
        return ZeroShot(
            classifier=load_classifier(self, self.max_length),
            spec=self,
            task=context.task,
            entailment_column=entailment,
            contradiction_column=contradiction,
        )


def _first_with_prefix(labels: Sequence[str], prefixes: tuple[str, ...]) -> int | None:
    return next((index for index, label in enumerate(labels) if label.startswith(prefixes)), None)


@dataclass(frozen=True)
class ZeroShot:
    """An NLI model that is asked whether a text entails each emotion's hypothesis."""

    classifier: "Classifier"
    spec: ZeroShotSpec
    task: DetectionTask
    entailment_column: int
    contradiction_column: int

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score entailment against contradiction or, for one label, against the other emotions."""
        import torch

        logits_by_emotion = []
        statuses_by_emotion = []
        for emotion in self.task.emotions:
            hypothesis = self.spec.hypothesis.replace("{emotion}", emotion)
            emotion_logits, emotion_statuses = self.classifier.logits(texts, hypothesis)
            logits_by_emotion.append(emotion_logits)
            statuses_by_emotion.append(emotion_statuses)
        logits = torch.stack(logits_by_emotion, dim=1)
        entailment = logits[..., self.entailment_column]
        if self.task.single_label:
            scores = entailment.softmax(dim=1)
        else:
            scores = (entailment - logits[..., self.contradiction_column]).sigmoid()
        status = [
            "truncated" if "truncated" in text_statuses else "ok"
            for text_statuses in zip(*statuses_by_emotion, strict=True)
        ]
        return apply_thresholds(scores.numpy(), self.task.single_label, self.spec.threshold, status)
