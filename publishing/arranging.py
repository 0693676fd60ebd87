"""A corpus's groups and folds."""

import polars as pl

from ..core.corpus import Arrangement, Corpus
from ..db.predictions import fetch_texts
from ..scoring.folds import corpus_folds
from ..scoring.groups import author_groups, joined, near_duplicate_groups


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
