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
from ...core.detections import Detections, decide
from ...core.labels import NOT_ANNOTATED
from ...workspace.progress import progress
from ..base import Context, Detector
from ..calibration import Calibration
from ..held_out import HoldsOutSpec
from ..thresholds import threshold_facts


class TextcatSpec(HoldsOutSpec):
    unexported: ClassVar[tuple[str, ...]] = ("pipeline/vocab/strings.json",)

    architecture: Literal["ensemble", "bag-of-words"] = "ensemble"
    epochs: PositiveInt = 20
    train_batch_size: PositiveInt = 8
    dropout: float = Field(0.2, ge=0, lt=1)

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"spacy": version("spacy").rpartition(".")[0]}

    def reveals(self) -> list[str]:
        return [
            "It holds no words, only weights under their hashes. Someone who guesses a word, a name "
            "or a number can see whether the training texts held it, even if only one did."
        ]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import spacy
        from spacy.training import Example

        task = context.task
        learning, held_out = self.split_off_held_out(examples, task)
        spacy.util.fix_random_seed(self.seed)
        try:
            nlp = spacy.blank(task.language)
        except ImportError:
            nlp = spacy.blank("xx")
        words = {"@architectures": "spacy.TextCatBOW.v3", "exclusive_classes": task.single_label}
        config = {"model": words | {"ngram_size": 1, "no_output_layer": False}}
        factory = "textcat" if task.single_label else "textcat_multilabel"
        pipe: Any = nlp.add_pipe(
            factory, "categories", config=config if self.architecture == "bag-of-words" else {}
        )
        for emotion in task.emotions:
            pipe.add_label(emotion)
        # spaCy leaves a label that an example does not mention out of the loss.
        known = [
            {e: float(v) for e, v in zip(task.emotions, row, strict=True) if v != NOT_ANNOTATED}
            for row in learning.gold
        ]
        data = [
            Example.from_dict(nlp.make_doc(t), {"cats": c})
            for t, c in zip(learning.texts, known, strict=True)
        ]
        optimizer, random, curve = (
            nlp.initialize(lambda: data),
            np.random.RandomState(self.seed),
            [],
        )
        with progress(f"Training {self.name}", self.epochs) as advance:
            for _ in range(self.epochs):
                losses: dict[str, float] = {}
                for batch in spacy.util.minibatch(
                    random.permutation(len(data)), self.train_batch_size
                ):
                    nlp.update(
                        [data[i] for i in batch], drop=self.dropout, sgd=optimizer, losses=losses
                    )
                curve.append(float(losses["categories"]))
                advance(1)
        calibration, thresholds = self.tuned(partial(_logits, nlp, task), held_out, task)
        nlp.to_disk(context.folder / "pipeline")
        (context.folder / "thresholds.json").write_text(json.dumps(thresholds.tolist()))
        if self.calibrate:
            np.savez(context.folder / "calibration.npz", allow_pickle=False, **calibration.arrays())
        return {"loss_curve": curve} | threshold_facts(thresholds, task)

    def load(self, context: Context) -> Detector:
        import spacy

        folder, task = context.folder, context.task
        thresholds = np.array(json.loads((folder / "thresholds.json").read_text()))
        nlp = spacy.load(folder / "pipeline", exclude=["strings"])
        if not self.calibrate:
            return Textcat(nlp, task, thresholds, None)
        with np.load(folder / "calibration.npz") as saved:
            return Textcat(nlp, task, thresholds, Calibration.of(dict(saved)))


def _scores(nlp: Any, task: DetectionTask, texts: Sequence[str]) -> np.ndarray:
    documents = nlp.pipe(texts, batch_size=128)
    return np.array([[each.cats[emotion] for emotion in task.emotions] for each in documents])


def _logits(nlp: Any, task: DetectionTask, texts: Sequence[str]) -> np.ndarray:
    """SpaCy gives only scores, in 32 bits, and many of them are 0 or 1."""
    scores = np.clip(_scores(nlp, task, texts), 1e-12, 1 - 1e-7)
    return np.log(scores) if task.single_label else logit(scores)


@dataclass(frozen=True)
class Textcat:
    nlp: Any
    task: DetectionTask
    thresholds: np.ndarray
    calibration: Calibration | None

    def detect(self, texts: Sequence[str]) -> Detections:
        if self.calibration:
            scores = self.calibration(_logits(self.nlp, self.task, texts))
        else:
            scores = _scores(self.nlp, self.task, texts)
        return decide(scores, self.task.single_label, self.thresholds)
