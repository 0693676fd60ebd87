"""A corpus's groups and folds."""

from ..core.corpus import Arrangement, Corpus
from ..db.predictions import fetch_texts
from ..scoring.folds import corpus_folds
from ..scoring.groups import joined, key_groups, near_duplicate_groups


def arrange(corpus: Corpus) -> Arrangement:
    texts = corpus.items["text"]
    duplicates = near_duplicate_groups(texts)
    if "origin_text_id" in corpus.items.columns:
        # Translations of near-duplicates are near-duplicates, however they are worded.
        origins = fetch_texts(corpus.items["origin_text_id"].to_list())
        if origins != texts.to_list():
            duplicates = joined(duplicates, near_duplicate_groups(origins))
    groups = duplicates
    if (keys := corpus.group_keys()) is not None:
        groups = joined(duplicates, key_groups(keys))
    folds = corpus_folds(texts.to_list(), corpus.gold, corpus.task.emotions, groups)
    return Arrangement(duplicates, groups, folds, corpus.labelled_rows())
