"""The sheets that came back, and their labels."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row, text

from ..core.corpus import LabelOrigin
from ..core.hashing import text_digest
from . import tables
from .bulk import copy_frame, read_chunks
from .connection import query, transaction


def added_labels(corpus: str) -> pl.DataFrame:
    sql = """
    SELECT text_id, text, annotator, emotion, label_origin, path, present::int
    FROM store.labels JOIN store.texts ON texts.id = text_id JOIN store.sheets ON sheets.id = sheet_id
    WHERE labels.corpus = %(corpus)s
    """
    names = ("text", "annotator", "emotion", "label_origin", "path")
    schema = {"text_id": pl.Int64, **dict.fromkeys(names, pl.String), "present": pl.Int8}
    return pl.concat(read_chunks(sql, schema, corpus=corpus)).cast({"present": pl.Boolean})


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


def was_added(corpus: str, digest: str) -> bool:
    sql = "SELECT 1 FROM store.sheets WHERE corpus = :corpus AND digest = :digest"
    return bool(query(sql, corpus=corpus, digest=digest))


def holds_nothing_new(digest: str) -> bool:
    """Whether a file is a sheet as it was written, or as it was added."""
    sql = "SELECT digest FROM store.sheets UNION ALL SELECT digest FROM store.draws"
    return bool(query(f"SELECT 1 FROM ({sql}) AS known WHERE digest = :digest", digest=digest))


def store_sheet(
    corpus: str,
    path: str,
    digest: str,
    label_origin: LabelOrigin,
    votes: pl.DataFrame,
    draw_ids: Sequence[int],
    run_id: UUID | None,
) -> None:
    """`votes` has text_id, annotator, emotion and present. They answer these draws."""
    sheet = tables.sheets.insert().values(
        corpus=corpus, path=path, digest=digest, label_origin=label_origin, run_id=run_id
    )
    statements = [
        """
        INSERT INTO store.labels (corpus, text_id, annotator, emotion, present, sheet_id)
        SELECT :corpus, text_id, annotator, emotion, present, :sheet FROM incoming
        ON CONFLICT (corpus, text_id, annotator, emotion)
        DO UPDATE SET present = excluded.present, sheet_id = excluded.sheet_id
        """,
        """
        UPDATE store.drawn_texts SET answered = ARRAY(SELECT DISTINCT unnest(answered || new.emotions))
        FROM (SELECT text_id, array_agg(emotion) AS emotions FROM incoming GROUP BY 1) AS new
        WHERE new.text_id = drawn_texts.text_id AND draw_id = ANY (:draws)
        """,
    ]
    with transaction() as connection:
        sheet_id = connection.scalar(sheet.returning(tables.sheets.c.id))
        connection.execute(
            text("""
            CREATE TEMPORARY TABLE incoming (text_id bigint, annotator text, emotion text, present boolean)
            ON COMMIT DROP
            """)
        )
        copy_frame(connection, "incoming", votes)
        for statement in statements:
            values = {"corpus": corpus, "sheet": sheet_id, "draws": list(draw_ids)}
            connection.execute(text(statement), values)


def agreement(corpus: str) -> Sequence[Row[Any]]:
    sql = "SELECT * FROM annotator_agreement WHERE corpus = :corpus ORDER BY emotion"
    return query(sql, corpus=corpus)


def doubted(corpus: str, detector: str, emotions: Sequence[str], most: int) -> Sequence[Row[Any]]:
    """The most doubted label of each text that has not had a second look."""
    sql = """
    SELECT * FROM (
        SELECT DISTINCT ON (text_id) text_id, doubtful_labels.* FROM doubtful_labels
        JOIN store.corpora ON name = corpus JOIN store.items USING (version_id, item_id)
        WHERE corpus = :corpus AND detector = :detector AND emotion = ANY (:emotions) AND NOT EXISTS (
            SELECT FROM store.drawn_texts AS seen JOIN store.draws ON draws.id = draw_id
            WHERE draws.corpus = :corpus AND purpose = 'review'
              AND seen.text_id = items.text_id AND emotion = ANY (answered)
        )
        ORDER BY text_id, doubt DESC
    ) AS doubted ORDER BY doubt DESC, text_id LIMIT :most
    """
    return query(sql, corpus=corpus, detector=detector, emotions=list(emotions), most=most)
