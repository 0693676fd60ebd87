"""The flow `explain`."""

from ..detection.explanation import Explanation, prepare_text
from ..detection.request import ExplainRequest
from ..detection.resolution.references import detector_specs
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.detection import explain_text
from .steps.corpora import make_resolver
from .steps.training import train_models


@flow("explain", "explain with {detector}")
def explain(request: ExplainRequest, run: Run) -> Explanation:
    """Run a detector on one text, and find the words behind each emotion."""
    (spec,) = detector_specs([request.detector])
    text = prepare_text(request.text)
    detector = make_resolver(run).for_new_texts(
        spec, trained_on=request.trained_on, language=request.language, first_texts=[text]
    )
    train_models(detector, [None], run)
    explanation = explain_text(text, detector, run)
    rows = [
        {"emotion": emotion, "score": score, "predicted": predicted, "words": ", ".join(words)}
        for emotion, score, predicted, words in explanation.rows
    ]
    raw_answer = f"The raw answer: {explanation.answer}" if explanation.prompt else ""
    run.summary.add("Result", f"Status: {explanation.status}", raw_answer, rows=rows)
    return explanation
