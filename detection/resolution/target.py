"""The texts that a detector is resolved for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from ...core.corpus import DetectionTask
from ...corpora.queries.versions import CorpusVersion, first_large_version, sample_of_texts


@dataclass(frozen=True)
class Target:
    """What resolution needs to know about the texts that a detector will be run on."""

    task: DetectionTask
    """Their language, and the emotions that are asked for."""
    scored: CorpusVersion | None = None
    """The corpus that the detector will be scored on, and so must not learn the labels of."""
    draw_sample: Callable[[], list[str]] = list
    """Returns unlabelled texts to adapt to. It is called only for a detector that adapts."""

    @classmethod
    def of_corpus(cls, version: CorpusVersion, for_measurement: bool) -> Self:
        """Return the target for running a detector on a stored corpus."""

        def draw_sample() -> list[str]:
            # A measured corpus may keep growing. A sample from a fixed version keeps the
            # detector's identity, so that only the new texts have to be detected.
            return sample_of_texts(first_large_version(version) if for_measurement else version)

        return cls(version.task, version, draw_sample)
