"""A detector's own emotions, mapped through a corpus's grouping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.detections import Detections
from .base import Context, Detector, DetectorSpec


@dataclass(frozen=True)
class Grouped:
    detector: Detector
    named: Sequence[str]
    sources: Mapping[str, Sequence[str]]

    def detect(self, texts: Sequence[str]) -> Detections:
        return self.detector.detect(texts).grouped(self.named, self.sources)


def load_grouped(
    spec: DetectorSpec, context: Context, sources: Mapping[str, Sequence[str]]
) -> Detector:
    loaded = spec.load(context)
    return Grouped(loaded, spec.emotions(context.task), sources) if sources else loaded
