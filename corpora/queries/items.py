"""Storing a corpus version's items, a chunk at a time."""

import numpy as np
import polars as pl
from sqlalchemy import Connection, text

from ...core.corpus import Corpus
from ...core.equal_rows import occurrence_numbers
from ...core.hashing import text_digest
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...core.words import word_counts
from ...db.bulk import copy_frame


def sample_places(corpus: Corpus) -> pl.Series:
    """Return each item's `sample_place` (see `TextSelection`), or null if it is not scored."""
    # Shuffled by id, so that a sample holds the same items in a translation or a later version.
    order = np.argsort(corpus.seeds("item_id"), kind="stable")
    is_scored = corpus.scored_rows()
    is_labelled = corpus.labelled_rows()
    places = np.zeros(len(order), np.int32)
    for sign, mask in ((1, is_scored & is_labelled), (-1, is_scored & ~is_labelled)):
        shuffled_rows = order[mask[order]]
        places[shuffled_rows] = sign * np.arange(1, len(shuffled_rows) + 1, dtype=np.int32)
    return pl.Series(places).replace(0, None)


def _with_derived_columns(items: pl.DataFrame, gold: np.ndarray) -> pl.DataFrame:
    """Add each item's labels as a boolean array, its number of words and its text's digest."""
    labels = [
        pl.Series(column).replace_strict(
            {PRESENT: True, ABSENT: False, NOT_ANNOTATED: None}, return_dtype=pl.Boolean
        )
        for column in gold.T
    ]
    return items.with_columns(
        gold=pl.concat_list(labels) if labels else pl.lit([], pl.List(pl.Boolean)),
        words=word_counts(items["text"]),
        digest=pl.Series(["\\x" + text_digest(content) for content in items["text"]]),
    )


def store_items(
    connection: Connection, version_id: int, corpus: Corpus, assignments: pl.DataFrame
) -> None:
    """Store a version's items, and those of its texts that the warehouse does not hold yet.

    Args:
        connection: A connection in the transaction that stores the version.
        version_id: The new version.
        corpus: Its items and labels.
        assignments: Each item's duplicate_group, text_group, fold and sample_place.
    """
    _stage_items(connection, corpus, assignments)
    _insert_new_texts(connection)
    _insert_items(connection, version_id)


def _stage_items(connection: Connection, corpus: Corpus, assignments: pl.DataFrame) -> None:
    """Copy the items into the temporary table `incoming`, a chunk at a time."""
    connection.execute(
        text("""
        CREATE TEMPORARY TABLE incoming (
            position int, item_id text, text text, split text, gold boolean[], attributes jsonb,
            origin_text_id bigint, occurrence int, duplicate_group int, fold smallint, sample_place int,
            text_group int, words int, digest bytea
        ) ON COMMIT DROP
        """)
    )
    occurrences = occurrence_numbers(corpus.rows, "text")
    for span, items in zip(corpus.rows.spans(), corpus.rows.chunks(), strict=True):
        numbered = items.with_row_index("position", span.start + 1)
        rows = _with_derived_columns(numbered, corpus.gold[span])
        rows = rows.hstack(assignments[span]).with_columns(occurrence=occurrences[span])
        copy_frame(connection, "incoming", rows)
    connection.execute(text("ANALYZE incoming (digest, occurrence)"))


def _insert_new_texts(connection: Connection) -> None:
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


def _insert_items(connection: Connection, version_id: int) -> None:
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
