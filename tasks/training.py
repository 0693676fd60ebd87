"""Training a detector."""

from typing import Any

from ..detection.resolution.resolved import Fold, ResolvedDetector
from ..detection.training import ensure_trained
from ..runs.decorators import task
from ..runs.run import Run


def _run_name(parameters: dict[str, Any]) -> str:
    name = f"train {parameters['detector'].spec.name}"
    fold = parameters["fold"]
    return name if fold is None else f"{name}, fold {fold}"


@task(_run_name)
def train(detector: ResolvedDetector, fold: Fold, run: Run, is_private: bool = False) -> None:
    """Train a model without the held-out split or fold, or adapt it. Each is done only once."""
    ensure_trained(detector, fold, run, is_private)
