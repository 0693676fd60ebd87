"""Keeping the texts that a user has deleted out of a corpus's later versions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.corpus import Corpus
from ..core.hashing import text_digest
from ..core.wording import count_of, inflect
from ..workspace.progress import log
from .queries.versions import deleted_digests
from .repair import repair_text, repair_texts
from .spec import CorpusSpec
from .texts import clean_text, clean_texts


def without_deleted_texts(corpus: Corpus) -> tuple[Corpus, np.ndarray]:
    """Leave out what `delete texts` removed, which reading a file again must not bring back.

    Returns:
        The rest of the corpus, and the indices of the rows that were left out.
    """
    deleted = deleted_digests(corpus.name, corpus.source)
    if not deleted:
        return corpus, np.zeros(0, int)
    unwanted = {*deleted, *corpus.deleted_when_raw}
    is_raw = corpus.source.get("raw_texts")

    def may_stay(text: str) -> bool:
        # A raw text may have been deleted in its repaired form.
        forms = {text, clean_text(repair_text(text))} if is_raw else [text]
        return unwanted.isdisjoint(map(text_digest, forms))

    def mark_kept(texts: pl.Series) -> pl.Series:
        return pl.Series([may_stay(text) for text in texts])

    is_kept = corpus.rows.evaluate("text", mark_kept).to_numpy()
    left_out = np.flatnonzero(~is_kept)
    count = len(left_out)
    if not count:
        return corpus, left_out
    log.warning(
        "Left out of %s: %s that %s deleted",
        corpus.name,
        count_of(count, "text"),
        inflect(count, "was", "were"),
    )
    return replace(corpus.subset(is_kept), source=corpus.source_without_counts()), left_out


def are_deleted_cells(cells: pl.Series, spec: CorpusSpec, deleted: Collection[str]) -> pl.Series:
    """Mark the cells of a text column that hold a deleted text, whether raw or repaired."""
    cells = cells.fill_null("")
    is_deleted = pl.repeat(False, len(cells), eager=True)
    for form in map(clean_texts, (cells, repair_texts(cells))):
        texts = form.str.replace_many(spec.replace) if spec.replace else form
        is_deleted |= pl.Series([text_digest(text) in deleted for text in texts], dtype=pl.Boolean)
    return is_deleted
