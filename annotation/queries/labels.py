"""The sheets that came back, and their labels. Rows are only appended; `delete` alone removes any."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row, text

from ...core.hashing import text_digest
from ...corpora.queries.added_labels import _ANSWER
from ...corpora.queries.versions import CorpusVersion
from ...db import tables
from ...db.bulk import copy_frame, read_chunks
from ...db.connection import query, transaction
from ..sheets.records import ReturnedSheet, StoredSheet


def overruled_answers(corpus: str, path: str) -> int:
    """How many answers of the last sheet from this path decide no label."""
    sql = """
    SELECT count(*) FROM store.label_states WHERE corpus = :corpus AND is_current AND NOT is_decisive
      AND sheet_id = (SELECT max(id) FROM store.sheets WHERE corpus = :corpus AND path = :path)
    """
    return query(sql, corpus=corpus, path=path)[0][0]


def sheets_of(corpus: str) -> list[StoredSheet]:
    """Oldest first."""
    sql = """
    SELECT path, digest, label_origin, is_review, id, is_complete, count(text_id),
           array_remove(array_agg(DISTINCT annotator), NULL)
    FROM store.sheets LEFT JOIN store.labels ON sheet_id = id
    WHERE sheets.corpus = :corpus AND NOT is_withdrawn GROUP BY id ORDER BY id
    """
    return [StoredSheet(*row) for row in query(sql, corpus=corpus)]


def items_named(version_id: int, item_ids: Sequence[str], texts: Sequence[str]) -> pl.DataFrame:
    """The items that have one of these ids or texts."""
    items = """
    SELECT item_id, text_id, text FROM store.items JOIN store.texts ON texts.id = text_id
    WHERE version_id = :version
    """
    rows = query(
        f"{items} AND item_id = ANY (:ids) UNION {items} AND digest = ANY (:digests)",
        version=version_id,
        ids=list(item_ids),
        digests=[bytes.fromhex(text_digest(each)) for each in texts],
    )
    schema = {"item_id": pl.String, "text_id": pl.Int64, "text": pl.String}
    return pl.DataFrame([tuple(row) for row in rows], schema, orient="row")


def texts_in_version(version_id: int, text_ids: Sequence[int]) -> set[int]:
    sql = "SELECT text_id FROM store.items WHERE version_id = :version AND text_id = ANY (:ids)"
    return {text_id for (text_id,) in query(sql, version=version_id, ids=list(text_ids))}


def store_sheet(
    corpus: str,
    sheet: ReturnedSheet,
    answers: pl.DataFrame,
    answered: Mapping[int, Collection[int]],
    run_id: UUID | None,
    withdrawn: Sequence[int] = (),
) -> None:
    """Appends a sheet's answers, and notes on the draws that they are back.

    `answers` has text_id, annotator, emotion, present and is_repeat. `answered` has, for each draw's
    id, those of its texts that are on the sheet. The sheets in `withdrawn` no longer count.
    """
    row = tables.sheets.insert().values(corpus=corpus, run_id=run_id, **vars(sheet))
    mark_answered = text("""
        UPDATE store.drawn_texts SET answered = ARRAY(SELECT DISTINCT unnest(answered || new.emotions))
        FROM (
            SELECT text_id, array_agg(emotion) AS emotions FROM store.labels
            WHERE sheet_id = :sheet GROUP BY 1
        ) AS new
        WHERE new.text_id = drawn_texts.text_id AND draw_id = :draw AND new.text_id = ANY (:texts)
    """)
    note_time = text("""
        UPDATE store.draws SET answered_at = clock_timestamp() WHERE id = :draw AND answered_at IS NULL
          AND EXISTS (SELECT FROM store.drawn_texts WHERE draw_id = :draw AND answered <> '{}')
    """)
    with transaction() as connection:
        sheet_id = connection.scalar(row.returning(tables.sheets.c.id))
        rows = answers.select(
            *_ANSWER, "present", "is_repeat", corpus=pl.lit(corpus), sheet_id=sheet_id
        )
        copy_frame(connection, "store.labels", rows)
        connection.execute(
            tables.sheets.update()
            .where(tables.sheets.c.id.in_(withdrawn))
            .values(is_withdrawn=True)
        )
        for draw_id, text_ids in answered.items():
            for statement in (mark_answered, note_time):
                connection.execute(
                    statement, {"sheet": sheet_id, "draw": draw_id, "texts": list(text_ids)}
                )


def voters(version: CorpusVersion, emotions: Sequence[str]) -> pl.DataFrame:
    """text_id and annotator, for each person who has voted on one of these emotions in a text."""
    sql = """
    SELECT DISTINCT text_id, annotator FROM store.votes JOIN store.items USING (version_id, item_id)
    WHERE version_id = %(id)s AND emotion = ANY (%(emotions)s::text[])
    """
    schema = {"text_id": pl.Int64, "annotator": pl.String}
    return pl.concat(read_chunks(sql, schema, id=version.id, emotions=list(emotions)))


def agreement(corpus: str) -> Sequence[Row[Any]]:
    sql = "SELECT * FROM annotator_agreement WHERE corpus = :corpus ORDER BY emotion"
    return query(sql, corpus=corpus)


_UNREVIEWED = """NOT EXISTS (
    SELECT FROM store.labels JOIN store.sheets ON sheets.id = sheet_id
    WHERE is_review AND NOT is_withdrawn AND (labels.corpus, labels.text_id) = (:corpus, items.text_id)
      AND labels.emotion = asked.emotion
)"""


def disputed(corpus: str, emotions: Sequence[str], most: int) -> Sequence[Row[Any]]:
    """The most evenly split label of each text whose votes differ, and that no review has settled."""
    sql = f"""
    SELECT * FROM (
        SELECT DISTINCT ON (text_id) text_id, item_id, emotion, text,
               count(*) FILTER (WHERE present) AS votes_for,
               count(*) FILTER (WHERE NOT present) AS votes_against,
               abs(avg(present::int) - 0.5) AS margin
        FROM store.corpora JOIN store.votes AS asked USING (version_id)
        JOIN store.items USING (version_id, item_id) JOIN store.texts ON id = text_id
        WHERE name = :corpus AND emotion = ANY (:emotions) AND {_UNREVIEWED}
        GROUP BY text_id, item_id, emotion, text HAVING count(DISTINCT present) > 1
        ORDER BY text_id, margin, emotion
    ) AS disputed ORDER BY margin, text_id LIMIT :most
    """
    return query(sql, corpus=corpus, emotions=list(emotions), most=most)


def doubted(corpus: str, detector: str, emotions: Sequence[str], most: int) -> Sequence[Row[Any]]:
    """The label of each text that the detector doubts most, and that no review has settled."""
    sql = f"""
    SELECT * FROM (
        SELECT DISTINCT ON (text_id) text_id, asked.* FROM doubtful_labels AS asked
        JOIN store.corpora ON name = corpus JOIN store.items USING (version_id, item_id)
        WHERE corpus = :corpus AND detector = :detector AND emotion = ANY (:emotions) AND {_UNREVIEWED}
        ORDER BY text_id, doubt DESC
    ) AS doubted ORDER BY doubt DESC, text_id LIMIT :most
    """
    return query(sql, corpus=corpus, detector=detector, emotions=list(emotions), most=most)
