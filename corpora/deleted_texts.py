"""Keeping the texts that a user has deleted out of a corpus's later versions."""

from dataclasses import replace

import polars as pl

from ..core.corpus import Corpus
from ..core.hashing import text_digest
from ..core.wording import count_of, inflect
from ..workspace.progress import log
from .queries.versions import deleted_digests
from .repair import repair_text
from .texts import clean_text


def without_deleted_texts(corpus: Corpus) -> Corpus:
    """Leave out what `delete texts` removed, which reading a file again must not bring back."""
    paths = [file["path"] for file in corpus.source.get("files", ()) if "path" in file]
    deleted = deleted_digests(corpus.name, paths)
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
    count = int((~is_kept).sum())
    log.warning(
        "Left out of %s: %s that %s deleted",
        corpus.name,
        count_of(count, "text"),
        inflect(count, "was", "were"),
    )
    return replace(corpus.subset(is_kept), source=corpus.source_without_counts())
