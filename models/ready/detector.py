"""A head alone, adapted to unlabelled texts."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.corpus import DetectionTask, TrainingData
from ...core.detections import Detections, decide
from ...workspace.progress import log
from ..base import Context, Detector, DetectorSpec, TrainingCorpora
from ..encoders.embeddings import Embedders, Encoder
from ..thresholds import threshold_facts
from .adapting import PRESENT_FROM, Adaptation
from .head import Head

_ADAPTATION = "adaptation.json"


class ReadySpec(DetectorSpec):
    batch_size: int = 1000
    training_corpora: TrainingCorpora = ()
    encoders: tuple[Encoder, ...]
    head: str
    adapt_to_texts: bool = True
    """Without it, a text's result is the same in any corpus, and worse in most."""

    @property
    def adapts(self) -> bool:
        return self.adapt_to_texts

    @property
    def uses_gpu(self) -> bool:
        return True

    def locations(self) -> set[str]:
        return {"head"}

    def read_head(self) -> Head:
        return Head.read(self.head, self.encoders)

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Where one label has to be chosen, it chooses among those that the corpus has."""
        own = self.read_head().emotions
        offered = {*task.emotions, *(e for group in task.members.values() for e in group)}
        return (tuple(e for e in own if e in offered) if task.single_label else ()) or own

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        return {"head": self.read_head().digest, "single_label": task.single_label}

    def built_in_training(self) -> list[TrainingData]:
        return self.read_head().training_data

    def reveals(self) -> list[str]:
        return [
            "Its head learned from public corpora alone. Of any texts that it was adapted to, it "
            "holds the mean and the spread of each emotion's margin."
        ]

    def adapt(self, texts: Sequence[str], context: Context) -> dict[str, Any]:
        head, language = self.read_head(), context.task.language
        embedded = Embedders(self.encoders, context.vectors).embed(
            texts, language, needed_again=True
        )
        adaptation = Adaptation.to(head.margins(embedded.blocks), head.spread)
        numbers = [adaptation.shift.tolist(), adaptation.spread.tolist()]
        (context.folder / _ADAPTATION).write_text(json.dumps(numbers))
        return threshold_facts(_thresholds(head), replace(context.task, emotions=head.emotions))

    def load(self, context: Context) -> Detector:
        log.info(
            "Without labels of yours, %s is a rough guide. Label a hundred texts, and use ready-tuned.",
            self.name,
        )
        return Ready(self, context)


def _thresholds(head: Head) -> np.ndarray:
    return head.calibration(np.full((1, len(head.emotions)), PRESENT_FROM))[0]


class Ready:
    def __init__(self, spec: ReadySpec, context: Context) -> None:
        self.task, self.head = context.task, spec.read_head()
        self.embedders = Embedders(spec.encoders, context.vectors).to_detect_with()
        self.columns = list(map(self.head.emotions.index, spec.emotions(self.task)))
        self.adaptation = Adaptation(np.zeros(len(self.head.emotions)), self.head.spread)
        if (path := context.folder / _ADAPTATION).exists():
            self.adaptation = Adaptation(*np.array(json.loads(path.read_text())))

    def detect(self, texts: Sequence[str]) -> Detections:
        embedded = self.embedders.embed(texts, self.task.language)
        scores = self.head.calibration(self.adaptation(self.head.margins(embedded.blocks)))
        thresholds = _thresholds(self.head)[self.columns]
        found = decide(scores[:, self.columns], self.task.single_label, thresholds, embedded.status)
        return replace(found, earlier_seconds=embedded.earlier_seconds)
