from prefect import flow

from ..core.specs import Language
from ..tasks.artifacts import show_table
from ..tasks.benchmarking import detector_specs
from ..tasks.explaining import Explanation, explain_text
from ..tasks.runs import recorded_run
from ..tasks.sessions import llm_session


@flow(name="explain", flow_run_name="explain with {detector}")
def explain(
    text: str = "Estou muito feliz com a notícia, mas tenho medo do que vem depois.",
    detector: str = "lexicon",
    trained_on: str | None = None,
    language: Language | None = None,
) -> Explanation:
    """Shows the words behind each emotion or, for an LLM, the prompt and the raw answer.

    Args:
        text: The text.
        detector: A catalog name, or the path of a YAML spec.
        trained_on: The corpus to learn from, or to take the language and the labels from.
        language: A two-letter code. Without it and a corpus, it is told from the text.
    """
    with recorded_run(), llm_session():
        (spec,) = detector_specs([detector])
        explanation = explain_text(text, spec, trained_on, language)
        columns = ("emotion", "score", "predicted", "words")
        show_table(
            "Explanation", [dict(zip(columns, row, strict=True)) for row in explanation.rows]
        )
        return explanation
