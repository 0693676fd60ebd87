"""A student: n-grams and, if wanted, small encoders, trained on a teacher's scores and any labels."""

from typing import Any

import numpy as np
from pydantic import JsonValue, PositiveFloat

from ...core.corpus import DetectionTask, Examples, TrainingData
from ...core.errors import UserError
from ...core.specs import Operational, Spec
from ..base import Context, Detector, TrainableSpec
from ..encoders.embeddings import WHAT_VECTORS_REVEAL, Embedders, Encoder, standardization
from ..supervised.blend import Blend, scaled
from ..supervised.ngrams import WHAT_NGRAMS_REVEAL, NGrams
from ..thresholds import threshold_facts
from .distillation_set import DistillationSet

_NGRAM_SCALE, _VECTOR_SCALE = 0.5**0.5, 0.6**0.5


class Teaching(Spec):
    """Who teaches a student, and on what. The numbers are ids in the warehouse."""

    key: str
    """Marks its models, under any name."""
    lesson: int
    teacher: dict[str, JsonValue]
    """The fields of its spec."""
    teacher_id: int | None
    """Of a teacher that learns nothing here. Its answers are stored, and it is not needed again."""
    task: DetectionTask
    """The student's, until it has labels to learn from."""
    labelled: tuple[int, ...] = ()
    """Versions of the corpora that were named to learn from."""
    inherited: tuple[TrainingData, ...] = ()
    """What the teacher had learned from before it got here."""


class StudentSpec(TrainableSpec):
    encoders: tuple[Encoder, ...] = ()
    regularization: PositiveFloat = 0.5
    teaching: Operational[Teaching | None] = None
    """Set by `distill`. The teacher's identity and the texts count for the student's."""

    @property
    def uses_gpu(self) -> bool:
        return bool(self.encoders)

    def taught(self) -> Teaching:
        if not self.teaching:
            raise UserError(
                f"{self.name} needs a teacher: affectbench distill TEACHER --on CORPUS --name NAME"
            )
        return self.teaching

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"encoders": [encoder.fingerprint() for encoder in self.encoders]}

    def built_in_training(self) -> list[TrainingData]:
        return list(self.teaching.inherited) if self.teaching else []

    def reveals(self) -> list[str]:
        unlabelled = "The unlabelled texts that its teacher labelled are training texts too."
        return [WHAT_NGRAMS_REVEAL, *[WHAT_VECTORS_REVEAL] * bool(self.encoders), unlabelled]

    def learn(
        self, lesson: DistillationSet, examples: Examples, context: Context
    ) -> dict[str, Any]:
        from .learning import Features, learn

        task, ngrams, texts = context.task, NGrams(), [*lesson.texts, *examples.texts]
        counts = ngrams.fit_transform(texts) * _NGRAM_SCALE
        languages = [lesson.language] * len(lesson.texts) + examples.text_languages(task.language)
        embedded = Embedders(self.encoders, context.vectors).embed(texts, languages, True)
        standards = [np.array(standardization(block)) for block in embedded.blocks]
        blocks = list(map(scaled, embedded.blocks, standards))
        vectors = np.hstack([np.zeros((len(texts), 0), np.float32), *blocks]) * _VECTOR_SCALE
        saved = learn(Features(counts, vectors), lesson, examples, task, self.regularization)

        ends = np.cumsum([counts.shape[1], *(block.shape[1] for block in blocks)])
        of_ngrams, *of_blocks = np.split(saved.pop("weights"), ends[:-1])
        saved["ngram_weights"] = of_ngrams * _NGRAM_SCALE
        for index, (standard, weights) in enumerate(zip(standards, of_blocks, strict=True)):
            saved |= {f"standard_{index}": standard, f"weights_{index}": weights * _VECTOR_SCALE}
        ngrams.save(context.folder)
        np.savez(context.folder / "weights.npz", allow_pickle=False, **saved)
        facts = {"taught_texts": len(lesson.texts), "labelled_texts": len(examples)}
        return facts | threshold_facts(saved["thresholds"], task)

    def load(self, context: Context) -> Detector:
        return Blend(context, self.encoders)
