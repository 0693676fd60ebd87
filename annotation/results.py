"""What `sample` and `add-labels` return."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class SampleResult:
    """A sheet that was written. With nothing new to draw, there is none."""

    corpus: str
    said: list[str]
    doubted: list[dict[str, Any]] = field(default_factory=list)
    """For a review, the labels that are in doubt."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """The rows of all sheets, as they were written."""


@dataclass(frozen=True)
class AddLabelsResult:
    """Labels that came back."""

    corpus: str
    said: list[str]
    agreement: list[dict[str, Any]]
