from ..core.specs import Language
from ..corpora.spec import Layout
from ..detection.references import detector_specs
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.explaining import Explanation, checked_text, explain_text
from .preparing import TrainedOn, resolved_for_new_texts
from .teaching import teach_and_train


@flow("explain", "explain with {detector}")
def explain(
    text: str = "Estou muito feliz com a notícia, mas tenho medo do que vem depois.",
    detector: str = "lexicon",
    trained_on: TrainedOn = None,
    language: Language | None = None,
) -> Explanation:
    """Shows the words behind each emotion or, for an LLM, the prompt and the raw answer.

    Args:
        text: The text.
        detector: A catalog name, or the path of a YAML spec or of an export.
        trained_on: The corpora to learn from, as A,B. Or one to take the language and the labels from.
        language: A language code. Without it and a corpus, it is told from the text.
    """
    with recorded_run() as run:
        (spec,), text = detector_specs([detector]), checked_text(text)
        resolved = resolved_for_new_texts(spec, trained_on, language, Layout(), [text], run)
        teach_and_train(resolved, [None], run)
        explanation = explain_text(text, resolved, run)
        rows = [
            {"emotion": emotion, "score": score, "predicted": predicted, "words": ", ".join(words)}
            for emotion, score, predicted, words in explanation.rows
        ]
        answered = explanation.prompt and f"The raw answer: {explanation.answer}"
        run.summary.add("Result", f"Status: {explanation.status}", answered or "", rows=rows)
        return explanation
