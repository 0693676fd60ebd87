"""Tasks for corpora that a language model translates or writes."""

from ..corpora.queries.versions import CorpusVersion
from ..generation.derived_corpora import make_synthetic_corpus, make_translated_corpus
from ..generation.request import Synthesis, Translation
from ..generation.result import GenerationResult
from ..models.llm.detector import LlmSpec
from ..runs.decorators import task
from ..runs.run import Run


@task("translate {version.corpus} with {model.name}")
def translate_corpus(
    version: CorpusVersion, spec: Translation, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """Translate a corpus and store the result. Return None in a dry run that lacks answers."""
    return make_translated_corpus(version, spec, model, limit, run)


@task("write {spec.name} with {model.name}")
def synthesize_corpus(
    spec: Synthesis, model: LlmSpec, limit: int | None, run: Run
) -> tuple[CorpusVersion, GenerationResult] | None:
    """Write a synthetic corpus and store it. Return None in a dry run that lacks answers."""
    return make_synthetic_corpus(spec, model, limit, run)
