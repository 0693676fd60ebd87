"""What `measure` returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class MeasureResult:
    """The outcome of one run. Its figures are in the warehouse, in the view `emotion_shares`."""

    corpus: str
    detector: str
    measurement_ids: list[int] = field(default_factory=list)
    """The stored measurements: first of the whole corpus, then one for each attribute."""
    notes: list[str] = field(default_factory=list)
    """Caveats for the user, with the commands that address them."""
    drift_events: list[dict[str, Any]] = field(default_factory=list)
    """For each significant drift, the payload of its event `affectbench.share.moved`."""
