"""The flow `explain`."""

from ..corpora.spec import Layout
from ..detection.references import detector_specs
from ..detection.request import ExplainRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.explaining import Explanation, checked_text, explain_text
from .steps.corpora import resolved_for_new_texts
from .steps.training import teach_and_train


@flow("explain", "explain with {detector}")
def explain(request: ExplainRequest, run: Run) -> Explanation:
    """Run a detector on one text, and find the words behind each emotion."""
    (spec,) = detector_specs([request.detector])
    text = checked_text(request.text)
    resolved = resolved_for_new_texts(
        spec, request.trained_on, request.language, Layout(), [text], run
    )
    teach_and_train(resolved, [None], run)
    explanation = explain_text(text, resolved, run)
    rows = [
        {"emotion": emotion, "score": score, "predicted": predicted, "words": ", ".join(words)}
        for emotion, score, predicted, words in explanation.rows
    ]
    answered = explanation.prompt and f"The raw answer: {explanation.answer}"
    run.summary.add("Result", f"Status: {explanation.status}", answered or "", rows=rows)
    return explanation
