"""What a run shows in the Prefect UI."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from prefect.artifacts import Artifact, MarkdownArtifact, ProgressArtifact, update_progress_artifact

from ..core.labels import normalize_name
from ..workspace.progress import progress

_SECONDS_BETWEEN_UPDATES = 5


def _create(artifact: Artifact) -> Any:
    return artifact.create(_sync=True)  # pyright: ignore[reportCallIssue]


def show_summary(run_name: str, markdown: str) -> None:
    """Attach a summary to the current run. The UI lists those of one run name as versions."""
    key = re.sub(r"[^a-z0-9]+", "-", normalize_name(run_name)).strip("-")
    _create(MarkdownArtifact(markdown=markdown, key=key, description="Summary"))


@contextmanager
def show_progress(name: str, total: int, in_ui: bool = True) -> Iterator[Callable[[int], None]]:
    """Show a progress bar over `total` texts in the terminal and, if `in_ui`, in the UI.

    Yields:
        A function to call with each number of texts that have been done.
    """
    description = f"{name}: {total:,} texts"
    artifact = _create(ProgressArtifact(progress=0.0, description=description)) if in_ui else None
    done = 0
    updated_at = time.monotonic()

    def update_ui(percent: float) -> None:
        if artifact:
            update_progress_artifact(artifact.id, percent, description, _sync=True)  # pyright: ignore[reportCallIssue]

    with progress(name, total) as advance_bar:

        def advance(amount: int) -> None:
            nonlocal done, updated_at
            advance_bar(amount)
            done += amount
            if time.monotonic() - updated_at > _SECONDS_BETWEEN_UPDATES:
                updated_at = time.monotonic()
                update_ui(min(100 * done / total, 100))

        yield advance
    update_ui(100.0)
