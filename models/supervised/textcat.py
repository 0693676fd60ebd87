"""spaCy's text categoriser, trained from scratch."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from ...core.corpus import NOT_ANNOTATED, DetectionTask, Examples
from ...core.detections import Detections, decide
from ...core.specs import Seed
from ...runtime.progress import progress
from ...scoring.thresholds import ThresholdRule, choose_thresholds, threshold_facts
from ..base import Context, Detector, TrainableSpec
from ..held_out import split_off_held_out


class TextcatSpec(TrainableSpec):
    architecture: Literal["ensemble", "bag-of-words"] = "ensemble"
    epochs: PositiveInt = 20
    train_batch_size: PositiveInt = 8
    dropout: float = Field(0.2, ge=0, lt=1)
    threshold: ThresholdRule = "best-f1"
    seed: Seed = 0
    max_train_texts: PositiveInt | None = None

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"spacy": version("spacy").rpartition(".")[0]}

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        import spacy
        from spacy.training import Example

        task = context.task
        learning, held_out = split_off_held_out(
            examples, task, self.threshold, self.max_train_texts, self.seed
        )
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
        thresholds = np.full(len(task.emotions), 0.5)
        if len(held_out):
            scores = Textcat(nlp, task, thresholds).detect(held_out.texts).scores
            thresholds = choose_thresholds(self.threshold, scores, held_out.gold)
        nlp.to_disk(context.folder / "pipeline")
        (context.folder / "thresholds.json").write_text(json.dumps(thresholds.tolist()))
        return {"loss_curve": curve} | threshold_facts(thresholds, task)

    def load(self, context: Context) -> Detector:
        import spacy

        thresholds = np.array(json.loads((context.folder / "thresholds.json").read_text()))
        return Textcat(spacy.load(context.folder / "pipeline"), context.task, thresholds)


@dataclass(frozen=True)
class Textcat:
    nlp: Any
    task: DetectionTask
    thresholds: np.ndarray

    def detect(self, texts: Sequence[str]) -> Detections:
        scores = np.array(
            [
                [doc.cats[e] for e in self.task.emotions]
                for doc in self.nlp.pipe(texts, batch_size=128)
            ]
        )
        return decide(scores, self.task.single_label, self.thresholds)
