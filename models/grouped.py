"""A detector's own emotions, mapped through a corpus's grouping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.detections import Detections
from .base import Detector


@dataclass(frozen=True)
class Grouped:
    detector: Detector
    named: Sequence[str]
    sources: Mapping[str, Sequence[str]]

    def detect(self, texts: Sequence[str]) -> Detections:
        return self.detector.detect(texts).grouped(self.named, self.sources)
