"""Putting a corpus into the warehouse."""

import logging
from functools import partial
from typing import Any

from ..core.corpus import Corpus
from ..core.errors import UserError, WouldDetachLabels
from ..core.wording import format_list
from ..corpora.build import build_corpus
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.sources import files_at
from ..corpora.spec import CorpusSpec
from ..corpora.storing import read_hash, store_corpus
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.files import absolute_reference
from ..workspace.progress import log

_READ = "What was read"


@task("ingest {spec.name}")
def ingest_corpus(spec: CorpusSpec, run: Run, detach_labels: bool = False) -> CorpusVersion:
    """Reads and stores a version. One that lacks labelled texts needs `detach_labels`."""
    sources = [
        s.model_copy(update={"path": s.path and absolute_reference(s.path)}) for s in spec.files
    ]
    run.summary.add(_READ, f"{spec.name}, from {format_list([source.label for source in sources])}")
    stored = versions.current_version(spec.name)
    dropped_before = tuple(stored.source.get("drop_columns", ())) if stored else ()
    dropped = tuple(dict.fromkeys((*dropped_before, *spec.drop_columns)))
    with run.summary.listening(_READ, logging.INFO):
        if dropped_before:
            log.info("As before, these columns are not stored: %s", format_list(dropped_before))
        changes = {"files": tuple(sources), "drop_columns": dropped} | _as_before(spec, stored)
        deleted = versions.deleted_digests(spec.name, [s.path for s in sources if s.path])
        encodings = stored.encodings if stored else None
        corpus = build_corpus(spec.model_copy(update=changes), dropped_before, encodings, deleted)
    if spec.named_after and stored:
        _check_same_corpus(corpus, stored)
    version = store_corpus(corpus, run.id, partial(_confirm_detaching, detach_labels, run))
    run.corpora_read.add(spec.name)
    news = "It is unchanged, at" if stored and stored.id == version.id else "It is now at"
    run.summary.add(_READ, f"{news} version {version.version}, with {version.texts:,} texts.")
    if spec.drop_columns and (kept := versions.attributes_in_history(spec.name, spec.drop_columns)):
        log.warning(
            "Earlier versions still hold %s. To be rid of it, delete the corpus and ingest it again.",
            format_list(kept),
        )
    return version


def _as_before(spec: CorpusSpec, stored: CorpusVersion | None) -> dict[str, Any]:
    """Returns the ways of reading that a corpus keeps unless told otherwise, so that no text moves."""
    before, kept = stored.source if stored else {}, {}
    if spec.raw_texts is None and before.get("raw_texts"):
        log.info("As before, the texts are kept raw. To repair them, pass --no-raw-texts.")
        kept["raw_texts"] = True
    if spec.format is None and before.get("format") == "none":
        log.info(
            "As before, the files are read as plain ones. To recognise exports, pass --format auto."
        )
        kept["format"] = "none"
    return kept


def _confirm_detaching(is_confirmed: bool, run: Run, loss: str) -> None:
    """A schedule cannot confirm: nobody has seen the count."""
    if not is_confirmed or run.is_scheduled():
        raise WouldDetachLabels(
            loss,
            "Nothing was stored. Restore the texts, or run ingest yourself with --detach-labels.",
        )
    said = "%s They stay in the view added_labels, and count again if their texts return."
    log.warning(said, loss.replace("would detach", "detaches"))


def _check_same_corpus(corpus: Corpus, stored: CorpusVersion) -> None:
    """A name that nobody chose must not let one file take the place of another."""
    ours, theirs = _origins(corpus.source), _origins(stored.source)
    if not set(ours) & set(theirs) and corpus.content_hash() != read_hash(stored):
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
        matches = files_at(path) if path else []
        for each in [*(match.resolve() for match in matches), *filter(None, [path])]:
            found.append((str(each), sheet or source.get("sheet")))
    return found
