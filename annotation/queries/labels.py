"""Reading and storing returned sheets and their labels.

Labels are only appended. Nothing but the command `delete` removes one.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row, text

from ...core.hashing import text_digest
from ...corpora.queries.added_labels import lock_sheets
from ...corpora.queries.versions import CorpusVersion
from ...db import tables
from ...db.bulk import copy_frame, read_chunks
from ...db.connection import query, transaction
from ..sheets.records import ReturnedSheet, StoredSheet

_MARK_TEXTS_ANSWERED = text("""
    UPDATE store.drawn_texts SET answered = ARRAY(SELECT DISTINCT unnest(answered || new.emotions))
    FROM (
        SELECT text_id, array_agg(emotion) AS emotions FROM store.labels
        WHERE sheet_id = :sheet GROUP BY 1
    ) AS new
    WHERE new.text_id = drawn_texts.text_id AND draw_id = :draw AND new.text_id = ANY (:texts)
""")
_RECORD_FIRST_ANSWER_TIME = text("""
    UPDATE store.draws SET answered_at = clock_timestamp() WHERE id = :draw AND answered_at IS NULL
      AND EXISTS (SELECT FROM store.drawn_texts WHERE draw_id = :draw AND answered <> '{}')
""")
_UNREVIEWED = """NOT EXISTS (
    SELECT FROM store.labels JOIN store.sheets ON sheets.id = sheet_id
    WHERE is_review AND NOT is_withdrawn AND (labels.corpus, labels.text_id) = (:corpus, items.text_id)
      AND labels.emotion = candidate.emotion
)"""
"""The condition that no review has settled the label `candidate`."""


def count_overruled_answers(corpus: str, path: str) -> int:
    """Count the answers of the last sheet from this path that a review or a person overrules."""
    sql = """
    SELECT sheet_id, array_agg(DISTINCT text_id) FROM store.labels
    WHERE sheet_id = (SELECT max(id) FROM store.sheets WHERE corpus = :corpus AND path = :path)
    GROUP BY 1
    """
    # Naming the texts keeps the view from ranking the answers on all the others.
    count = """
    SELECT count(*) FROM store.label_states WHERE corpus = :corpus AND is_current AND NOT is_decisive
      AND sheet_id = :sheet AND text_id = ANY (CAST(:ids AS bigint[]))
    """
    for sheet_id, text_ids in query(sql, corpus=corpus, path=path):
        return query(count, corpus=corpus, sheet=sheet_id, ids=text_ids)[0][0]
    return 0


def stored_sheets(corpus: str, after_id: int = 0) -> list[StoredSheet]:
    """Return the sheets that were added to a corpus and not withdrawn, oldest first."""
    sql = """
    SELECT path, digest, label_origin, is_review, id, is_complete, count(text_id),
           array_remove(array_agg(DISTINCT annotator), NULL)
    FROM store.sheets LEFT JOIN store.labels ON sheet_id = id
    WHERE sheets.corpus = :corpus AND id > :after AND NOT is_withdrawn GROUP BY id ORDER BY id
    """
    return [StoredSheet(*row) for row in query(sql, corpus=corpus, after=after_id)]


def find_items(version_id: int, item_ids: Sequence[str], texts: Sequence[str]) -> pl.DataFrame:
    """Return item_id, text_id and text of a version's items that have one of these ids or texts."""
    select = """
    SELECT item_id, text_id, text FROM store.items JOIN store.texts ON texts.id = text_id
    WHERE version_id = :version
    """
    rows = query(
        f"{select} AND item_id = ANY (:ids) UNION {select} AND digest = ANY (:digests)",
        version=version_id,
        ids=list(item_ids),
        digests=[bytes.fromhex(text_digest(each)) for each in texts],
    )
    schema = {"item_id": pl.String, "text_id": pl.Int64, "text": pl.String}
    return pl.DataFrame([tuple(row) for row in rows], schema, orient="row")


def texts_in_version(version_id: int, text_ids: Sequence[int]) -> set[int]:
    """Return those of these text ids that a corpus version has."""
    sql = "SELECT text_id FROM store.items WHERE version_id = :version AND text_id = ANY (:ids)"
    return {text_id for (text_id,) in query(sql, version=version_id, ids=list(text_ids))}


def store_sheet(
    corpus: str,
    sheet: ReturnedSheet,
    votes: pl.DataFrame,
    texts_by_draw: Mapping[int, Collection[int]],
    run_id: UUID | None,
    withdrawn_ids: Sequence[int] = (),
) -> None:
    """Append a sheet's votes, and mark its texts as answered in their draws, in one transaction.

    Args:
        corpus: The corpus's name.
        sheet: The record of the file.
        votes: text_id, annotator, emotion, present, is_repeat and codebook_id.
        texts_by_draw: For the id of each draw that the sheet answers, the ids of its texts there.
        run_id: The flow run that adds it.
        withdrawn_ids: The earlier sheets whose answers stop counting. Their rows are kept.
    """
    sheets = tables.sheets
    insert = sheets.insert().values(corpus=corpus, run_id=run_id, **vars(sheet))
    withdraw = sheets.update().where(sheets.c.id.in_(withdrawn_ids)).values(is_withdrawn=True)
    columns = ["text_id", "annotator", "emotion", "present", "is_repeat", "codebook_id"]
    with transaction() as connection:
        lock_sheets(connection, corpus)
        sheet_id = connection.scalar(insert.returning(sheets.c.id))
        rows = votes.select(*columns, corpus=pl.lit(corpus), sheet_id=sheet_id)
        copy_frame(connection, "store.labels", rows)
        connection.execute(withdraw)
        for draw_id, text_ids in texts_by_draw.items():
            parameters = {"sheet": sheet_id, "draw": draw_id, "texts": list(text_ids)}
            connection.execute(_MARK_TEXTS_ANSWERED, parameters)
            connection.execute(_RECORD_FIRST_ANSWER_TIME, parameters)


def voters_by_text(version: CorpusVersion, emotions: Sequence[str]) -> pl.DataFrame:
    """Return text_id and annotator, for everyone who voted on one of these emotions in a text."""
    sql = """
    SELECT DISTINCT text_id, annotator FROM store.version_votes JOIN store.items USING (version_id, item_id)
    WHERE version_id = %(id)s AND emotion = ANY (%(emotions)s::text[])
    """
    schema = {"text_id": pl.Int64, "annotator": pl.String}
    return pl.concat(read_chunks(sql, schema, id=version.id, emotions=list(emotions)))


def annotator_agreement(corpus: str) -> Sequence[Row[Any]]:
    """Return a corpus's rows of the view `annotator_agreement`, one for each emotion."""
    sql = "SELECT * FROM annotator_agreement WHERE corpus = :corpus ORDER BY emotion"
    return query(sql, corpus=corpus)


def disputed_labels(corpus: str, emotions: Sequence[str], limit: int) -> Sequence[Row[Any]]:
    """Return the unreviewed labels whose votes are most evenly split, at most one for each text."""
    sql = f"""
    SELECT * FROM (
        SELECT DISTINCT ON (text_id) text_id, item_id, emotion, text,
               count(*) FILTER (WHERE present) AS votes_for,
               count(*) FILTER (WHERE NOT present) AS votes_against,
               abs(avg(present::int) - 0.5) AS margin
        FROM store.corpora JOIN store.version_votes AS candidate USING (version_id)
        JOIN store.items USING (version_id, item_id) JOIN store.texts ON id = text_id
        WHERE name = :corpus AND emotion = ANY (:emotions) AND {_UNREVIEWED}
        GROUP BY text_id, item_id, emotion, text HAVING count(DISTINCT present) > 1
        ORDER BY text_id, margin, emotion
    ) AS disputed ORDER BY margin, text_id LIMIT :limit
    """
    return query(sql, corpus=corpus, emotions=list(emotions), limit=limit)


def doubtful_labels(
    corpus: str, detector: str, emotions: Sequence[str], limit: int
) -> Sequence[Row[Any]]:
    """Return the unreviewed labels that a detector doubts most, at most one for each text."""
    sql = f"""
    SELECT * FROM (
        SELECT DISTINCT ON (text_id) text_id, candidate.* FROM doubtful_labels AS candidate
        JOIN store.corpora ON name = corpus JOIN store.items USING (version_id, item_id)
        WHERE corpus = :corpus AND detector = :detector AND emotion = ANY (:emotions) AND {_UNREVIEWED}
        ORDER BY text_id, doubt DESC
    ) AS doubted ORDER BY doubt DESC, text_id LIMIT :limit
    """
    return query(sql, corpus=corpus, detector=detector, emotions=list(emotions), limit=limit)
