"""spaCy's text categoriser, trained from scratch."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt
from scipy.special import logit

from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections, apply_thresholds
from ...core.labels import NOT_ANNOTATED
from ...workspace.progress import progress
from ..base import Context, Detector
from ..calibration import Calibration
from ..held_out import HoldsOutSpec
from ..thresholds import threshold_facts

_COMPONENT = "categories"
_PIPELINE_FOLDER = "pipeline"
_THRESHOLDS_FILE = "thresholds.json"
_CALIBRATION_FILE = "calibration.npz"


class TextcatSpec(HoldsOutSpec):
    """The settings of spaCy's text categoriser and of its training."""

    unexported: ClassVar[tuple[str, ...]] = ("pipeline/vocab/strings.json",)

    architecture: Literal["ensemble", "bag-of-words"] = "ensemble"
    epochs: PositiveInt = 20
    train_batch_size: PositiveInt = 8
    dropout: float = Field(0.2, ge=0, lt=1)

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return spaCy's major and minor version."""
        return {"spacy": version("spacy").rpartition(".")[0]}

    def reveals(self) -> list[str]:
        """Say that the weights lie under hashes of words, which can be guessed."""
        return [
            "It holds no words, only weights under their hashes. Someone who guesses a word, a name "
            "or a number can see whether the training texts held it, even if only one did."
        ]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Train a pipeline, and tune its calibration and thresholds on held-out texts."""
        import spacy

        task = context.task
        training, held_out = self.split_off_held_out(examples, task)
        spacy.util.fix_random_seed(self.seed)
        nlp = self._blank_pipeline(task)
        loss_curve = self._fit(nlp, _spacy_examples(nlp, training, task))
        calibration, thresholds = self.tune(partial(_logits, nlp, task), held_out, task)
        nlp.to_disk(context.folder / _PIPELINE_FOLDER)
        (context.folder / _THRESHOLDS_FILE).write_text(json.dumps(thresholds.tolist()))
        if self.calibrate:
            arrays = calibration.to_arrays()
            np.savez(context.folder / _CALIBRATION_FILE, allow_pickle=False, **arrays)
        return {"loss_curve": loss_curve} | threshold_facts(thresholds, task)

    def _blank_pipeline(self, task: DetectionTask) -> Any:
        """Return an untrained pipeline with a categoriser for the task's emotions."""
        import spacy

        try:
            nlp = spacy.blank(task.language)
        except ImportError:
            nlp = spacy.blank("xx")  # spaCy's tokenizer for any language.
        config = {}
        if self.architecture == "bag-of-words":
            config["model"] = {
                "@architectures": "spacy.TextCatBOW.v3",
                "exclusive_classes": task.single_label,
                "ngram_size": 1,
                "no_output_layer": False,
            }
        factory = "textcat" if task.single_label else "textcat_multilabel"
        categoriser: Any = nlp.add_pipe(factory, _COMPONENT, config=config)
        for emotion in task.emotions:
            categoriser.add_label(emotion)
        return nlp

    def _fit(self, nlp: Any, examples: list[Any]) -> list[float]:
        """Train the pipeline in place, and return the loss of each epoch."""
        from spacy.util import minibatch

        optimizer = nlp.initialize(lambda: examples)
        random = np.random.RandomState(self.seed)
        loss_curve = []
        with progress(f"Training {self.name}", self.epochs) as advance:
            for _ in range(self.epochs):
                losses: dict[str, float] = {}
                for rows in minibatch(random.permutation(len(examples)), self.train_batch_size):
                    batch = [examples[row] for row in rows]
                    nlp.update(batch, drop=self.dropout, sgd=optimizer, losses=losses)
                loss_curve.append(float(losses[_COMPONENT]))
                advance(1)
        return loss_curve

    def load(self, context: Context) -> Detector:
        """Return the trained categoriser."""
        import spacy

        thresholds = np.array(json.loads((context.folder / _THRESHOLDS_FILE).read_text()))
        nlp = spacy.load(context.folder / _PIPELINE_FOLDER, exclude=["strings"])
        calibration = None
        if self.calibrate:
            with np.load(context.folder / _CALIBRATION_FILE) as file:
                calibration = Calibration.from_arrays(dict(file))
        return Textcat(nlp, context.task, thresholds, calibration)


def _spacy_examples(nlp: Any, examples: Examples, task: DetectionTask) -> list[Any]:
    """Convert examples for spaCy, which leaves a label that they do not mention out of the loss."""
    from spacy.training import Example

    converted = []
    for text, labels in zip(examples.texts, examples.gold, strict=True):
        categories = {
            emotion: float(label)
            for emotion, label in zip(task.emotions, labels, strict=True)
            if label != NOT_ANNOTATED
        }
        converted.append(Example.from_dict(nlp.make_doc(text), {"cats": categories}))
    return converted


def _scores(nlp: Any, task: DetectionTask, texts: Sequence[str]) -> np.ndarray:
    documents = nlp.pipe(texts, batch_size=128)
    return np.array([[doc.cats[emotion] for emotion in task.emotions] for doc in documents])


def _logits(nlp: Any, task: DetectionTask, texts: Sequence[str]) -> np.ndarray:
    """Recover logits from spaCy's scores, which are in 32 bits and often exactly 0 or 1."""
    scores = np.clip(_scores(nlp, task, texts), 1e-12, 1 - 1e-7)
    return np.log(scores) if task.single_label else logit(scores)


@dataclass(frozen=True)
class Textcat:
    """A trained spaCy pipeline, with its thresholds and any calibration."""

    nlp: Any
    task: DetectionTask
    thresholds: np.ndarray
    calibration: Calibration | None

    def detect(self, texts: Sequence[str]) -> Detections:
        """Score the texts, and apply the calibration and the thresholds."""
        if self.calibration:
            scores = self.calibration(_logits(self.nlp, self.task, texts))
        else:
            scores = _scores(self.nlp, self.task, texts)
        return apply_thresholds(scores, self.task.single_label, self.thresholds)
