"""Storing a corpus version's items, a chunk at a time."""

import numpy as np
import polars as pl
from sqlalchemy import Connection, text

from ...core.corpus import Corpus
from ...core.hashing import text_digest
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...core.repeats import numbers_within
from ...core.words import word_counts
from ...db.bulk import copy_frame


def sample_places(corpus: Corpus) -> pl.Series:
    """As in `Sample`, and null for an item that is not scored."""
    # Shuffled by id, so that a sample holds the same items in a translation or a later version.
    order = np.argsort(corpus.seeds("item_id"), kind="stable")
    scored, labelled = corpus.scored_rows(), corpus.labelled_rows()
    places = np.zeros(len(order), np.int32)
    for sign, among in ((1, scored & labelled), (-1, scored & ~labelled)):
        places[order[among[order]]] = sign * np.arange(1, among.sum() + 1, dtype=np.int32)
    return pl.Series(places).replace(0, None)


def _rows(items: pl.DataFrame, gold: np.ndarray) -> pl.DataFrame:
    labels = [
        pl.Series(column).replace_strict(
            {PRESENT: True, ABSENT: False, NOT_ANNOTATED: None}, return_dtype=pl.Boolean
        )
        for column in gold.T
    ]
    return items.with_columns(
        gold=pl.concat_list(labels) if labels else pl.lit([], pl.List(pl.Boolean)),
        words=word_counts(items["text"]),
        digest=pl.Series(["\\x" + text_digest(text) for text in items["text"]]),
    )


def store_items(
    connection: Connection, version_id: int, corpus: Corpus, numbers: pl.DataFrame
) -> None:
    """`numbers` has a row for each item, with its groups, its fold and its sample_place."""
    connection.execute(
        text("""
        CREATE TEMPORARY TABLE incoming (
            position int, item_id text, text text, split text, gold boolean[], attributes jsonb,
            origin_text_id bigint, occurrence int, duplicate_group int, fold smallint, sample_place int,
            text_group int, words int, digest bytea
        ) ON COMMIT DROP
        """)
    )
    earlier_copies = pl.int_range(pl.len()).over("text")
    occurrences = numbers_within(corpus.rows.select("text"), "text", earlier_copies)
    for span, items in zip(corpus.rows.spans(), corpus.rows.chunks(), strict=True):
        rows = _rows(items.with_row_index("position", span.start + 1), corpus.gold[span])
        rows = rows.hstack(numbers[span]).with_columns(occurrence=occurrences[span])
        copy_frame(connection, "incoming", rows)
    connection.execute(text("ANALYZE incoming (digest, occurrence)"))
    connection.execute(
        text("""
        INSERT INTO store.texts (digest, text)
        SELECT digest, text FROM incoming
        WHERE occurrence = 0
          AND NOT EXISTS (SELECT FROM store.texts AS known WHERE known.digest = incoming.digest)
        ORDER BY position
        """)
    )
    connection.execute(text("ANALYZE store.texts (id, digest)"))
    connection.execute(
        text("""
        INSERT INTO store.items (version_id, position, text_id, origin_text_id, occurrence,
                                 duplicate_group, text_group, sample_place, fold, words, item_id, split, gold,
                                 attributes)
        SELECT :version, position, texts.id, coalesce(origin_text_id, texts.id), occurrence,
               duplicate_group, text_group, sample_place, fold, words, item_id, split, gold,
               attributes
        FROM incoming JOIN store.texts USING (digest)
        ORDER BY position
        """),
        {"version": version_id},
    )
    columns = "version_id, text_id, item_id, sample_place, occurrence, fold"
    connection.execute(text(f"ANALYZE store.items ({columns}), store.corpus_versions"))
