"""Storing a corpus: without the texts that were deleted, and with the labels that were added."""

from dataclasses import replace

import polars as pl

from ..core.corpus import Corpus
from ..core.errors import UserError
from ..core.hashing import digest, text_digest
from ..corpora.added import items_with, with_added_labels
from ..db import corpora, labels
from ..db.corpora import Version
from ..publishing.arranging import arrange
from ..runtime.progress import log
from .runs import run_id


def read_hash(version: Version) -> str:
    return version.read_hash or version.content_hash


def store_corpus(corpus: Corpus) -> Version:
    """It becomes the current version only once it is validated. A version is known by all that
    was read, deleted texts included, so that the same file again changes nothing."""
    return _store(_without_deleted_texts(corpus), corpus.content_hash())


def store_with_new_labels(version: Version) -> Version:
    """The version that reading the same file again would give."""
    return _store(corpora.load_as_stored(version), read_hash(version))


def _store(corpus: Corpus, as_read: str) -> Version:
    added = labels.added_labels(corpus.name)
    if len(added):
        added = added.join(items_with(corpus, added["text"]), "text", how="semi")
    if added.is_empty():
        return corpora.store_version(corpus, arrange, run_id(), as_read)
    told = added.select("text", "annotator", "emotion", "present", "label_origin")
    content = digest([as_read, sorted(told.rows())])
    labelled = with_added_labels(corpus, added)
    return corpora.store_version(labelled, arrange, run_id(), content, as_read)


def _without_deleted_texts(corpus: Corpus) -> Corpus:
    """A file that is read again must not bring back what `delete texts` removed."""
    paths = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    if not (deleted := corpora.deleted_digests(corpus.name, paths)):
        return corpus
    kept = corpus.rows.each(
        "text", lambda texts: pl.Series([text_digest(text) not in deleted for text in texts])
    ).to_numpy()
    if kept.all():
        return corpus
    if not kept.any():
        raise UserError(f"Every one of these texts was deleted from {corpus.name}.")
    log.warning("Left out of %s: %d texts that were deleted", corpus.name, (~kept).sum())
    return replace(corpus.subset(kept), source=corpus.source_without_counts())
