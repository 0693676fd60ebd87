"""Putting a corpus into the warehouse."""

from typing import Any

from ..core.corpus import Corpus
from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError
from ..core.paths import user_path
from ..corpora.build import build_corpus
from ..corpora.sources import matching
from ..db import corpora
from ..db.corpora import Version
from ..jobs.runs import run_id
from ..publishing.arranging import arrange
from ..runtime.prefect_tasks import task


@task("ingest {spec.name}")
def ingest_corpus(spec: CorpusSpec) -> Version:
    corpus = build_corpus(spec)
    if spec.named_after and (stored := corpora.current_version(spec.name)):
        _check_same_corpus(corpus, stored)
    return store_corpus(corpus)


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


def store_corpus(corpus: Corpus) -> Version:
    """It becomes the current version only once it is validated."""
    return corpora.store_version(corpus, arrange, run_id())
