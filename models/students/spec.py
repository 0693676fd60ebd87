"""A student: n-grams and optional small encoders, trained on a teacher's scores and any labels."""

from typing import Any, ClassVar

import numpy as np
from pydantic import JsonValue, PositiveFloat

from ...core.corpus import DetectionTask, Examples, TrainingData
from ...core.errors import UserError
from ...core.specs import Operational, Spec
from ..base import Context, Detector, TrainableSpec
from ..encoders.embeddings import (
    WHAT_VECTORS_REVEAL,
    Embedders,
    Encoder,
    fit_standardization,
    normalize,
)
from ..supervised.blend import WEIGHTS_FILE, Blend
from ..supervised.ngrams import WHAT_NGRAMS_REVEAL, NGrams
from ..thresholds import threshold_facts
from .distillation_set import DistillationSet

_NGRAM_SCALE = 0.5**0.5
_VECTOR_SCALE = 0.6**0.5


class Teaching(Spec):
    """A student's teacher and its training data. The numbers are ids in the warehouse."""

    key: str
    """The student's key: a hash that marks its models, under any name."""
    lesson: int
    """The id of the distillation set: the texts that the teacher labels for the student."""
    teacher: dict[str, JsonValue]
    """The fields of the teacher's spec."""
    teacher_id: int | None
    """Set if the teacher is not trained here. Its answers are stored, so it is not needed again."""
    task: DetectionTask
    """The student's task, until it has labels to learn from."""
    labelled: tuple[int, ...] = ()
    """The version ids of the labelled corpora that the user named for it to learn from."""
    inherited: tuple[TrainingData, ...] = ()
    """The data that the teacher had been trained on elsewhere."""


class StudentSpec(TrainableSpec):
    """A linear model that is distilled from a teacher. It is trained by `learn`, not `train`."""

    scores_are_probabilities: ClassVar[bool] = True
    encoders: tuple[Encoder, ...] = ()
    regularization: PositiveFloat = 0.5
    teaching: Operational[Teaching | None] = None
    """Set by `distill`. The teacher's identity and the texts count for the student's identity."""

    @property
    def uses_gpu(self) -> bool:
        """Whether it has encoders to run."""
        return bool(self.encoders)

    def require_teaching(self) -> Teaching:
        """Return `teaching`, or raise `UserError` if no teacher was ever given."""
        if not self.teaching:
            raise UserError(
                f"{self.name} needs a teacher: affectbench distill TEACHER --on CORPUS --name NAME"
            )
        return self.teaching

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the fingerprints of the encoders."""
        return {"encoders": [encoder.fingerprint() for encoder in self.encoders]}

    def built_in_training(self) -> list[TrainingData]:
        """Return the data that the teacher had been trained on elsewhere."""
        return list(self.teaching.inherited) if self.teaching else []

    def reveals(self) -> list[str]:
        """Say what a blend would reveal, and that the distillation set counts as training texts."""
        sentences = [WHAT_NGRAMS_REVEAL]
        if self.encoders:
            sentences.append(WHAT_VECTORS_REVEAL)
        sentences.append("The unlabelled texts that its teacher labelled are training texts too.")
        return sentences

    def learn(
        self, distillation_set: DistillationSet, examples: Examples, context: Context
    ) -> dict[str, Any]:
        """Train on the teacher's predictions and any examples, and save the model as a blend is."""
        from .learning import Features, fit_student

        task = context.task
        texts = [*distillation_set.texts, *examples.texts]
        languages = [distillation_set.language] * len(distillation_set.texts)
        languages += examples.text_languages(task.language)
        ngrams = NGrams.fit(texts)
        tfidf = ngrams.transform(texts) * _NGRAM_SCALE
        embedded = Embedders(self.encoders, context.vectors).embed(
            texts, languages, needed_again=True
        )
        standardizations = [fit_standardization(block) for block in embedded.blocks]
        blocks = list(map(normalize, embedded.blocks, standardizations))
        no_columns = np.zeros((len(texts), 0), np.float32)  # There may be no encoder.
        features = Features(tfidf, np.hstack([no_columns, *blocks]) * _VECTOR_SCALE)
        student = fit_student(features, distillation_set, examples, task, self.regularization)

        block_ends = np.cumsum([tfidf.shape[1], *(block.shape[1] for block in blocks)])
        ngram_weights, *block_weights = np.split(student.weights, block_ends[:-1])
        arrays: dict[str, Any] = {"bias": student.bias, "thresholds": student.thresholds}
        arrays |= student.calibration.to_arrays()
        arrays["ngram_weights"] = ngram_weights * _NGRAM_SCALE
        for index, weights in enumerate(block_weights):
            arrays[f"standard_{index}"] = standardizations[index]
            arrays[f"weights_{index}"] = weights * _VECTOR_SCALE
        ngrams.save(context.folder)
        np.savez(context.folder / WEIGHTS_FILE, allow_pickle=False, **arrays)
        facts = {"taught_texts": len(distillation_set.texts), "labelled_texts": len(examples)}
        return facts | threshold_facts(student.thresholds, task)

    def load(self, context: Context) -> Detector:
        """Return the trained student, which detects as a blend does."""
        return Blend(context, self.encoders)
