"""What `sample`, `annotate` and `add-labels` return."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class SampleResult:
    """The sheets that `sample` wrote. If it found nothing new to draw, there are no rows."""

    corpus: str
    messages: list[str]
    """Sentences for the user: what was written, how it was drawn, and what to do next."""
    doubtful_labels: list[dict[str, Any]] = field(default_factory=list)
    """For a review, the label that put each text on the sheet."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """The rows of all sheets, as they were written."""


@dataclass(frozen=True)
class AnnotateResult:
    """The draws that `annotate` stored. It has no links, so that Prefect never sees their tokens."""

    corpus: str
    messages: list[str]
    """Sentences for the user on what was drawn, and how."""
    draw_ids: list[int] = field(default_factory=list)
    """The draw of each annotator, for `queries.links.issue_link`."""


@dataclass(frozen=True)
class AddLabelsResult:
    """What `add-labels` stored."""

    corpus: str
    messages: list[str]
    """Sentences for the user on what each sheet held, and what it changed."""
    agreement: list[dict[str, Any]]
    """The annotators' agreement over the whole corpus, with a row for each emotion."""
