"""Storing a corpus: without the texts that were deleted, and with the labels that were added."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

import polars as pl

from ..core.corpus import Corpus, GroupsAndFolds
from ..core.errors import UserError, WouldDetachLabels
from ..core.hashing import digest, text_digest
from ..core.options import option
from ..core.wording import count_of, inflect
from ..workspace.progress import log
from .duplicates.groups import author_groups, merge_groupings, near_duplicate_groups
from .folds import corpus_folds
from .labels.added import find_items, with_added_labels
from .queries import versions
from .queries.added_labels import added_labels, labelled_texts, last_sheet_id, withdrawn_votes
from .queries.versions import CorpusVersion, fetch_texts
from .repair import repair_text
from .texts import clean_text


def hash_as_read(version: CorpusVersion) -> str:
    """Return a version's content hash as its files gave it, before any labels were added."""
    return version.read_hash or version.content_hash


def store_corpus(
    corpus: Corpus, run_id: UUID | None, on_detaching: Callable[[str], None] | None = None
) -> CorpusVersion:
    """Store a version, which becomes the current one only once it is validated.

    A version is identified by all that was read, deleted texts included, so that reading the same
    file again changes nothing.

    Args:
        corpus: What was read or generated.
        run_id: The run to record with the version.
        on_detaching: Called if the version lacks texts that have added labels, with a sentence that
            counts them. It raises to refuse the version. If it is None, the version is refused.
    """
    kept = _without_deleted_texts(corpus)
    detached_message = None if corpus.is_sample else _describe_detached_labels(kept)
    if detached_message:
        if not on_detaching:
            fix = f"Nothing was stored. Give it another name with {option('name')}."
            raise WouldDetachLabels(detached_message, fix)
        on_detaching(detached_message)
    return _store(kept, corpus.content_hash(), run_id)


def lacks_new_labels(version: CorpusVersion) -> bool:
    """Return whether a sheet was added to the corpus after this version was stored."""
    return version.last_sheet_id != last_sheet_id(version.corpus)


def store_with_new_labels(version: CorpusVersion, run_id: UUID | None) -> CorpusVersion:
    """Store the version that reading the same files again would give, with the latest labels."""
    corpus = versions.load_as_stored(version)
    # Only a corpus read from files has `language` in its source. Restore the label origin that its
    # spec gave.
    if "language" in version.source:
        corpus = replace(corpus, label_origin=version.source.get("label_origin", "unstated"))
    if corpus.votes is not None:
        withdrawn = withdrawn_votes(version.id, version.corpus)
        corpus = replace(corpus, votes=corpus.votes.join(withdrawn, withdrawn.columns, how="anti"))
    return _store(corpus, hash_as_read(version), run_id)


def _store(corpus: Corpus, read_hash: str, run_id: UUID | None) -> CorpusVersion:
    """Apply the corpus's added labels, and store it. `read_hash` is its hash as it was read."""
    sheet_id = last_sheet_id(corpus.name)
    added = added_labels(corpus.name)
    if len(added):
        added = added.join(find_items(corpus, added["text"]), "text", how="semi")
    if added.is_empty():
        return versions.store_version(
            corpus, assign_groups_and_folds, run_id, content_hash=read_hash, last_sheet_id=sheet_id
        )
    return versions.store_version(
        with_added_labels(corpus, added),
        assign_groups_and_folds,
        run_id,
        content_hash=_hash_with_labels(read_hash, added),
        read_hash=read_hash,
        last_sheet_id=sheet_id,
    )


def _hash_with_labels(read_hash: str, added: pl.DataFrame) -> str:
    answers = added.select("text", "annotator", "emotion", "present", "label_origin")
    reviews = answers.filter(added["is_review"])
    overruled = answers.filter(~added["is_decisive"])
    # Plain votes hash as they always have, so that their stored versions are found again.
    parts = [answers, reviews, overruled] if len(reviews) or len(overruled) else [answers]
    return digest([read_hash, *(sorted(part.rows()) for part in parts)])


def _describe_detached_labels(corpus: Corpus) -> str | None:
    """Return a sentence that counts the labelled texts which this version would lose, or None."""
    labelled = labelled_texts(corpus.name)
    if labelled.is_empty():
        return None
    lost = labelled.join(find_items(corpus, labelled["text"]), "text", how="anti")
    if lost.is_empty():
        return None
    answers = count_of(int(lost["labels"].sum()), "answer")
    return (
        f"The new version of {corpus.name} would detach the labels of {len(lost):,} of its "
        f"{count_of(len(labelled), 'labelled text')} ({answers}), as those texts were "
        "edited or removed."
    )


def _without_deleted_texts(corpus: Corpus) -> Corpus:
    """Leave out what `delete texts` removed, which reading a file again must not bring back."""
    paths = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    deleted = versions.deleted_digests(corpus.name, paths)
    if not deleted:
        return corpus
    unwanted = {*deleted, *corpus.deleted_when_raw}
    is_raw = corpus.source.get("raw_texts")

    def may_stay(text: str) -> bool:
        # A raw text may have been deleted in its repaired form.
        forms = {text, clean_text(repair_text(text))} if is_raw else [text]
        return unwanted.isdisjoint(map(text_digest, forms))

    def mark_kept(texts: pl.Series) -> pl.Series:
        return pl.Series([may_stay(text) for text in texts])

    is_kept = corpus.rows.evaluate("text", mark_kept).to_numpy()
    if is_kept.all():
        return corpus
    if not is_kept.any():
        raise UserError(f"Every one of these texts was deleted from {corpus.name}.")
    count = int((~is_kept).sum())
    log.warning(
        "Left out of %s: %s that %s deleted",
        corpus.name,
        count_of(count, "text"),
        inflect(count, "was", "were"),
    )
    return replace(corpus.subset(is_kept), source=corpus.source_without_counts())


def assign_groups_and_folds(corpus: Corpus) -> GroupsAndFolds:
    """Find a corpus's near-duplicates and author groups, and assign its folds."""
    rows = corpus.rows
    duplicates = near_duplicate_groups(rows.select("text"))
    if "origin_text_id" in rows.columns:
        # Translations of near-duplicates are near-duplicates, however they are worded.
        origins = (pl.Series(fetch_texts(ids.to_list())) for ids in rows.cells("origin_text_id"))
        pairs = rows.select("text").with_chunks("origin", origins)
        if any((chunk["origin"] != chunk["text"]).any() for chunk in pairs.chunks()):
            duplicates = merge_groupings(duplicates, near_duplicate_groups(pairs.select("origin")))
    groups = duplicates
    if corpus.group_keys is not None:
        groups = author_groups(duplicates, rows.select("text"), corpus.group_keys)
    folds = corpus_folds(corpus.seeds("text"), corpus.gold, corpus.task.emotions, groups)
    return GroupsAndFolds(duplicates, groups, folds, labelled=corpus.labelled_rows())
