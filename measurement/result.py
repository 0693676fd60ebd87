"""What `measure` returns."""

from dataclasses import dataclass, field
from typing import Any, Literal

Untested = Literal["unlinked annotators", "too few periods"]


@dataclass(frozen=True)
class MeasureResult:
    """The figures themselves are in the view `emotion_shares`."""

    corpus: str
    detector: str
    measurement_ids: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    moves: list[dict[str, Any]] = field(default_factory=list)
    """The payloads of the events to raise."""
