"""The `ready` detector: a pretrained head, adapted to unlabelled texts."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ...core.corpus import DetectionTask, TrainingData
from ...core.detections import Detections, apply_thresholds
from ...workspace.progress import log
from ..base import Context, Detector, DetectorSpec, TrainingCorpora
from ..encoders.embeddings import Embedders, Encoder
from ..thresholds import threshold_facts
from .adaptation import Adaptation
from .head import Head

_ADAPTATION_FILE = "adaptation.json"
_MARGIN_THRESHOLD = 0.75
"""The adapted margin from which an emotion is present."""


class ReadySpec(DetectorSpec):
    """A pretrained linear head on frozen encoders, which needs none of the user's labels."""

    scores_are_probabilities: ClassVar[bool] = True
    batch_size: int = 1000
    training_corpora: TrainingCorpora = ()
    encoders: tuple[Encoder, ...]
    head: str
    adapt_to_texts: bool = True
    """Without it, a text's result is the same in any corpus, and worse in most."""

    @property
    def adapts(self) -> bool:
        """Whether its margins are standardized on a sample of the texts."""
        return self.adapt_to_texts

    @property
    def uses_gpu(self) -> bool:
        """True, for its encoders."""
        return True

    def locations(self) -> set[str]:
        """Return `head`, which is a path."""
        return {"head"}

    def read_head(self) -> Head:
        """Read the head, and check that it fits the encoders."""
        return Head.read(self.head, self.encoders)

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return the head's emotions. For a single-label task, only those that the corpus has."""
        head_emotions = self.read_head().emotions
        if not task.single_label:
            return head_emotions
        corpus_emotions = set(task.emotions).union(*task.members.values())
        shared = tuple(emotion for emotion in head_emotions if emotion in corpus_emotions)
        return shared or head_emotions

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the head's hash, and whether one label has to be chosen."""
        return {"head": self.read_head().digest, "single_label": task.single_label}

    def built_in_training(self) -> list[TrainingData]:
        """Return the data that the head was trained on."""
        return self.read_head().training_data

    def reveals(self) -> list[str]:
        """Say that it holds only two statistics for each emotion."""
        return [
            "Its head learned from public corpora alone. Of any texts that it was adapted to, it "
            "holds the mean and the spread of each emotion's margin."
        ]

    def adapt(self, texts: Sequence[str], context: Context) -> dict[str, Any]:
        """Save the shift and the spread of the head's margins on these texts."""
        head = self.read_head()
        embedders = Embedders(self.encoders, context.vectors)
        embedded = embedders.embed(texts, context.task.language, needed_again=True)
        adaptation = Adaptation.fit(head.margins(embedded.blocks), head.spread)
        numbers = [adaptation.shift.tolist(), adaptation.spread.tolist()]
        (context.folder / _ADAPTATION_FILE).write_text(json.dumps(numbers))
        return threshold_facts(_thresholds(head), replace(context.task, emotions=head.emotions))

    def load(self, context: Context) -> Detector:
        """Return the detector, and advise the user that labels would improve on it."""
        log.info(
            "Without labels of yours, %s is a rough guide. Label a hundred texts, and use ready-tuned.",
            self.name,
        )
        return Ready(self, context)


def _thresholds(head: Head) -> np.ndarray:
    """Return each emotion's calibrated score at the margin threshold."""
    return head.calibration(np.full((1, len(head.emotions)), _MARGIN_THRESHOLD))[0]


class Ready:
    """A head with its encoders, and its adaptation if one was saved."""

    def __init__(self, spec: ReadySpec, context: Context) -> None:
        self.task = context.task
        self.head = spec.read_head()
        self.embedders = Embedders(spec.encoders, context.vectors).load_unless_cached()
        self.columns = [self.head.emotions.index(emotion) for emotion in spec.emotions(self.task)]
        path = context.folder / _ADAPTATION_FILE
        if path.exists():
            shift, spread = np.array(json.loads(path.read_text()))
            self.adaptation = Adaptation(shift, spread)
        else:
            self.adaptation = Adaptation(np.zeros(len(self.head.emotions)), self.head.spread)

    def detect(self, texts: Sequence[str]) -> Detections:
        """Adapt and calibrate the head's margins, and keep the task's emotions."""
        embedded = self.embedders.embed(texts, self.task.language)
        margins = self.adaptation(self.head.margins(embedded.blocks))
        scores = self.head.calibration(margins)[:, self.columns]
        thresholds = _thresholds(self.head)[self.columns]
        detections = apply_thresholds(scores, self.task.single_label, thresholds, embedded.status)
        return replace(detections, earlier_seconds=embedded.earlier_seconds)
