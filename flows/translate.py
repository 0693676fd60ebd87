from dataclasses import asdict

from pydantic import PositiveInt

from ..core.errors import UserError
from ..core.requests import Budget
from ..detection.references import language_model
from ..generation.request import Translation
from ..generation.result import GenerationResult
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import recorded_run
from ..studies.steps import TranslateStep
from ..tasks.comparing import Difference, compare_results, current_result, shown_name
from ..tasks.generation import translate_corpus
from ..tasks.handover import generate_on_gpu_pool
from ..tasks.validation import validate_corpus
from .benchmark import benchmark
from .preparing import stored_or_ingested


@flow("translate", "translate {translation.corpus} with {translation.model}")
def translate(
    translation: Translation,
    limit: PositiveInt | None = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> GenerationResult | None:
    """Makes a translated corpus that keeps its source's labels, splits and lineage.

    Args:
        translation: What to translate, with which model, and into which language.
        limit: Translate only this many texts of each split.
        budget: Limits on tokens and money.
    """
    with recorded_run(budget, session) as run:
        model, source = (
            language_model(translation.model),
            stored_or_ingested(translation.corpus, run),
        )
        if model.requires_gpu and run.hands_over(model):
            step = TranslateStep.model_validate(
                dict(translation)
                | {
                    "step": "translate",
                    "corpus": source.corpus,
                    "name": translation.corpus_name(source.corpus, model.name),
                }
            )
            return generate_on_gpu_pool(step, limit, model.name, run)
        if not (made := translate_corpus(source, translation, model, limit, run)):
            return None
        corpus, generated = made
        validate_corpus(corpus)
        run.summary.add("Result", str(generated))
        return generated


@flow("compare-translations", "compare {corpus_a} with {corpus_b}")
def compare_translations(
    corpus_a: str, corpus_b: str, detector: str, session: SharedSession = None
) -> tuple[int, list[Difference]]:
    """Tests, text by text, whether a detector scores differently on two translations.

    Args:
        corpus_a: One translation, or their source.
        corpus_b: The other translation.
        detector: A detector. It is benchmarked first where it has no result.
    """
    with recorded_run(None, session) as run:
        name, results = shown_name(detector), []
        for version in (stored_or_ingested(corpus, run) for corpus in (corpus_a, corpus_b)):
            if not (result := current_result(version, name)):
                benchmark(version.corpus, [detector], session=run.session)
                result = current_result(version, name)
            if not result:
                raise UserError(f"'{name}' has no result on {version.corpus}.")
            results.append(result)
        shared, differences = compare_results(*results)
        said = f"{name} on {corpus_a} minus {corpus_b}, over {shared:,} texts"
        run.summary.add(
            "Result",
            said,
            rows=[asdict(each) | {"emotions": ", ".join(each.emotions)} for each in differences],
        )
        return shared, differences
