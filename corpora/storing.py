"""Storing a corpus: without the texts that were deleted, and with the labels that were added."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

import polars as pl

from ..core.corpus import Arrangement, Corpus
from ..core.errors import UserError, WouldDetachLabels
from ..core.hashing import digest, text_digest
from ..workspace.progress import log
from .added_labels import items_with, with_added_labels
from .duplicates.groups import author_groups, joined, near_duplicate_groups
from .folds import corpus_folds
from .queries import versions
from .queries.added_labels import added_labels, labelled_texts, last_sheet_id, withdrawn_votes
from .queries.versions import CorpusVersion, fetch_texts
from .repair import repair_text
from .texts import clean_text


def read_hash(version: CorpusVersion) -> str:
    return version.read_hash or version.content_hash


def store_corpus(
    corpus: Corpus, run_id: UUID | None, on_detaching: Callable[[str], None] | None = None
) -> CorpusVersion:
    """Stores a version, which becomes the current one only once it is validated.

    A version is known by all that was read, deleted texts included, so that the same file again
    changes nothing. If it lacks texts that have added labels, `on_detaching` gets a sentence that
    counts them, and raises to refuse it. Without that function it is refused.
    """
    kept = _without_deleted_texts(corpus)
    if not corpus.is_sample and (loss := _labels_detached_by(kept)):
        if not on_detaching:
            raise WouldDetachLabels(loss, "Nothing was stored. Give it another name with --name.")
        on_detaching(loss)
    return _store(kept, corpus.content_hash(), run_id)


def lacks_new_labels(version: CorpusVersion) -> bool:
    """Whether a sheet was added after this version was stored."""
    return version.last_sheet_id != last_sheet_id(version.corpus)


def store_with_new_labels(version: CorpusVersion, run_id: UUID | None) -> CorpusVersion:
    """Stores the version that reading the same file again would give."""
    corpus = versions.load_as_stored(version)
    # A corpus that was read from files has a spec, which says who labelled those.
    if "language" in version.source:
        corpus = replace(corpus, label_origin=version.source.get("label_origin", "unstated"))
    if corpus.votes is not None:
        withdrawn = withdrawn_votes(version.id, version.corpus)
        corpus = replace(corpus, votes=corpus.votes.join(withdrawn, withdrawn.columns, how="anti"))
    return _store(corpus, read_hash(version), run_id)


def _store(corpus: Corpus, as_read: str, run_id: UUID | None) -> CorpusVersion:
    sheet_id, added = last_sheet_id(corpus.name), added_labels(corpus.name)
    if len(added):
        added = added.join(items_with(corpus, added["text"]), "text", how="semi")
    if added.is_empty():
        return versions.store_version(corpus, arrange, run_id, as_read, None, sheet_id)
    answers = added.select("text", "annotator", "emotion", "present", "label_origin")
    parts = [answers, answers.filter(added["is_review"]), answers.filter(~added["is_decisive"])]
    # Plain votes hash as they always have, so that their stored versions are found again.
    has_precedence = any(map(len, parts[1:]))
    content = digest(
        [as_read, *(sorted(p.rows()) for p in (parts if has_precedence else [answers]))]
    )
    labelled = with_added_labels(corpus, added)
    return versions.store_version(labelled, arrange, run_id, content, as_read, sheet_id)


def _labels_detached_by(corpus: Corpus) -> str | None:
    """A sentence on the labelled texts of the current version that this corpus lacks, if any."""
    if (labelled := labelled_texts(corpus.name)).is_empty():
        return None
    lost = labelled.join(items_with(corpus, labelled["text"]), "text", how="anti")
    if lost.is_empty():
        return None
    return (
        f"The new version of {corpus.name} would detach the labels of {len(lost):,} of its "
        f"{len(labelled):,} labelled texts ({lost['labels'].sum():,} answers), as those texts were "
        "edited or removed."
    )


def _without_deleted_texts(corpus: Corpus) -> Corpus:
    """A file that is read again must not bring back what `delete texts` removed."""
    paths = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    if not (deleted := versions.deleted_digests(corpus.name, paths)):
        return corpus
    unwanted = {*deleted, *corpus.deleted_when_raw}

    def stays(text: str) -> bool:
        forms = {text, clean_text(repair_text(text))} if corpus.source.get("raw_texts") else [text]
        return unwanted.isdisjoint(map(text_digest, forms))

    kept = corpus.rows.each("text", lambda texts: pl.Series(list(map(stays, texts)))).to_numpy()
    if kept.all():
        return corpus
    if not kept.any():
        raise UserError(f"Every one of these texts was deleted from {corpus.name}.")
    log.warning("Left out of %s: %d texts that were deleted", corpus.name, (~kept).sum())
    return replace(corpus.subset(kept), source=corpus.source_without_counts())


def arrange(corpus: Corpus) -> Arrangement:
    rows = corpus.rows
    duplicates = near_duplicate_groups(rows.select("text"))
    if "origin_text_id" in rows.columns:
        # Translations of near-duplicates are near-duplicates, however they are worded.
        fetched = (pl.Series(fetch_texts(ids.to_list())) for ids in rows.cells("origin_text_id"))
        both = rows.select("text").with_chunks("origin", fetched)
        if any((chunk["origin"] != chunk["text"]).any() for chunk in both.chunks()):
            duplicates = joined(duplicates, near_duplicate_groups(both.select("origin")))
    groups = duplicates
    if corpus.group_keys is not None:
        groups = author_groups(duplicates, rows.select("text"), corpus.group_keys)
    folds = corpus_folds(corpus.seeds("text"), corpus.gold, corpus.task.emotions, groups)
    return Arrangement(duplicates, groups, folds, corpus.labelled_rows())
