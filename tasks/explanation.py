"""Explaining a detector's prediction for one text."""

from ..detection.explanation import Explanation, explain_prediction
from ..detection.loading import load_model
from ..detection.resolution.resolved import ResolvedDetector
from ..runs.decorators import task
from ..runs.run import Run


@task("explain with {detector.spec.name}")
def explain_text(text: str, detector: ResolvedDetector, run: Run) -> Explanation:
    """Run a trained detector on a text, and find the words behind each emotion."""
    return explain_prediction(load_model(detector, None, run), detector.emotions, text)
