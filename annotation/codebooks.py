"""Reading a codebook's file, and deciding which codebook a draw follows."""

from collections.abc import Sequence

from ..core.codebook import Codebook, annotator_language, built_in_codebook
from ..core.errors import UserError
from ..core.specs import validate_spec
from ..core.yaml_text import parse_yaml, read_yaml
from ..corpora.queries.versions import CorpusVersion
from ..workspace.files import local_path
from .queries.codebooks import DrawCodebook, latest_codebook


def read_codebook(given: str | Codebook, corpus_language: str) -> Codebook:
    """Return the checked codebook that a request gives, as a file or in full, with its language."""
    source = given if isinstance(given, str) else "The codebook"
    if isinstance(given, str):
        given = _validated(read_yaml(local_path(given), typed=False), source)
    try:
        given.check_names()
    except ValueError as error:
        raise UserError(f"{source}: {error}.") from None
    language = given.language or annotator_language(corpus_language)
    return given.model_copy(update={"language": language})


def parse_codebook(content: str) -> Codebook:
    """Return the codebook in a YAML document."""
    return _validated(parse_yaml(content, "The codebook", typed=False), "The codebook")


def _validated(fields: object, source: str) -> Codebook:
    if not isinstance(fields, dict):
        raise UserError(f"{source} must have the keys question and categories.")
    return validate_spec(Codebook, fields, source)


def codebook_for_draw(
    given: Codebook | None, emotions: Sequence[str], version: CorpusVersion
) -> DrawCodebook | None:
    """Return the given codebook, or else the corpus's, extended to any emotion that it lacks.

    A corpus without labels starts with the built-in one. One that has labels gets none, since their
    guidelines are unknown, and its LLMs would have to be asked again.
    """
    if given:
        return DrawCodebook(given, is_built_in=False)
    latest = latest_codebook(version.corpus)
    if latest:
        all_emotions = list(dict.fromkeys([*latest.content.emotions, *emotions]))
        return DrawCodebook(latest.content.about(all_emotions), latest.is_built_in)
    if version.emotions:
        return None
    return DrawCodebook(built_in_codebook(emotions, version.language), is_built_in=True)


def guidelines(stored: Codebook | None, emotions: Sequence[str], corpus_language: str) -> Codebook:
    """Return what a draw's annotators read: its categories, from its codebook or the built-in one."""
    return stored.about(emotions) if stored else built_in_codebook(emotions, corpus_language)
