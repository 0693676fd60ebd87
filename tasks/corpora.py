"""Tasks that put corpora into the warehouse and find them there."""

from collections.abc import Sequence
from typing import Any

from ..core.corpus import Corpus
from ..core.corpus_spec import CorpusSpec, Expected, corpus_spec
from ..core.errors import UserError, choices
from ..core.paths import user_path
from ..core.progress import log
from ..core.specs import catalog_names, is_spec_file
from ..corpora.build import build_corpus
from ..corpora.sources import matching
from ..db import corpora
from ..db.corpora import Version
from ..publishing.arranging import arrange
from .runs import run_id, step
from .validation import validate_corpus


@step
def ingest_corpus(spec: CorpusSpec) -> Version:
    corpus = build_corpus(spec)
    if spec.named_after and (stored := corpora.current_version(spec.name)):
        _check_same_corpus(corpus, stored)
    return publish_corpus(corpus, spec.expect)


def _check_same_corpus(corpus: Corpus, stored: Version) -> None:
    """A name that nobody chose must not let one file take the place of another."""
    ours, theirs = _origins(corpus.source), _origins(stored.source)
    if not set(ours) & set(theirs) and corpus.content_hash() != stored.content_hash:
        origin = f", from {theirs[0][0]}" if theirs else ""
        raise UserError(
            f"There already is a corpus '{corpus.name}'{origin}.\nName this one with --name, or "
            f"with name: in YAML. To make it the next version of that one, name it {corpus.name}."
        )


def _origins(source: dict[str, Any]) -> list[tuple[str, str | None]]:
    """The files and sheets that a corpus was read from."""
    files = [(f.get("path"), f.get("sheet")) for f in source.get("files", ())]
    found = []
    for path, sheet in [*files, (source.get("named_after"), None)]:
        matches = matching(user_path(path)) if path and "://" not in path else []
        for each in [*(match.resolve() for match in matches), *filter(None, [path])]:
            found.append((str(each), sheet or source.get("sheet")))
    return found


def publish_corpus(corpus: Corpus, expected: Expected) -> Version:
    """Stores and validates a corpus. Only a valid one becomes the current version."""
    version = corpora.store_version(corpus, arrange, run_id())
    if version.status != "valid" and (reason := validate_corpus(version, expected)):
        raise UserError(f"{corpus.name} failed validation: {reason}.")
    current = corpora.current_version(version.corpus)
    if version.is_sample and current and not current.is_sample:
        log.warning("%s keeps its full version; a sample does not replace it", version.corpus)
        return current
    corpora.make_current(version)
    return version


@step
def find_corpus(reference: str) -> Version:
    """The current version of a stored corpus. A spec file, or a new catalog name, is ingested."""
    if is_spec_file(reference):
        return ingest_corpus(corpus_spec(reference))
    if stored := corpora.current_version(reference):
        return stored
    if reference in catalog_names("corpora"):
        return ingest_corpus(corpus_spec(reference))
    known = sorted({*corpora.stored_names(), *catalog_names("corpora")})
    raise UserError(f"There is no corpus '{reference}'. {choices(reference, known)}")


def version_ids(references: Sequence[str] | None) -> list[int] | None:
    return None if references is None else sorted({find_corpus(each).id for each in references})


def refresh_corpus(name: str) -> None:
    """Reads a stored corpus's own files again, so that a re-run picks up what has changed."""
    stored = corpora.current_version(name)
    if not stored or "files" not in stored.source:
        return
    spec = (
        corpus_spec(name)
        if name in catalog_names("corpora")
        else CorpusSpec.model_validate(stored.source)
    )
    paths = [source.path for source in spec.files if source.path and "://" not in source.path]
    if gone := [path for path in paths if not matching(user_path(path))]:
        log.warning(
            "%s is not on this machine, so %s stays at version %d", gone[0], name, stored.version
        )
    elif not all(source.download for source in spec.files):
        ingest_corpus(spec)
