"""Mapping a detector's own emotions onto the groups of a grouped corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.detections import Detections
from .base import Context, Detector, DetectorSpec


@dataclass(frozen=True)
class Grouped:
    """A detector whose output columns are merged into groups of emotions."""

    detector: Detector
    emotions: Sequence[str]
    """The inner detector's output columns."""
    sources: Mapping[str, Sequence[str]]
    """For each group, the inner detector's emotions that stand for it."""

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return detections with a column for each group."""
        return self.detector.detect(texts).grouped(self.emotions, self.sources)


def load_grouped(
    spec: DetectorSpec, context: Context, sources: Mapping[str, Sequence[str]]
) -> Detector:
    """Load a detector, and map its emotions onto the groups in `sources`, if there are any."""
    detector = spec.load(context)
    return Grouped(detector, spec.emotions(context.task), sources) if sources else detector
