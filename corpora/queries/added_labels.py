"""The labels that were added to a corpus from sheets."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ...db.bulk import read_chunks
from ...db.connection import query

_ANSWER = {"text_id": pl.Int64, "annotator": pl.String, "emotion": pl.String}


def _answers(columns: dict[str, Any], flags: list[str], where: str, **values: Any) -> pl.DataFrame:
    selected = ", ".join([*_ANSWER, *columns, *(f"{flag}::int" for flag in flags)])
    sql = (
        f"SELECT {selected} FROM store.label_states JOIN store.texts ON id = text_id WHERE {where}"
    )
    schema = _ANSWER | columns | dict.fromkeys(flags, pl.Int8)
    return pl.concat(read_chunks(sql, schema, **values)).cast(dict.fromkeys(flags, pl.Boolean))


def added_labels(corpus: str) -> pl.DataFrame:
    """Each annotator's latest answers, as in the view `added_labels`."""
    columns = {"text": pl.String, "label_origin": pl.String}
    flags = ["present", "is_review", "is_decisive"]
    return _answers(columns, flags, "corpus = %(corpus)s AND is_current", corpus=corpus)


def label_history(corpus: str, text_ids: Sequence[int]) -> pl.DataFrame:
    """Every answer on these texts, from every sheet that was not withdrawn."""
    columns = {"sheet_id": pl.Int32, "path": pl.String, "label_origin": pl.String}
    flags = ["present", "is_review", "is_repeat"]
    where = "corpus = %(corpus)s AND text_id = ANY (%(ids)s::bigint[]) AND NOT is_withdrawn"
    return _answers(columns, flags, where, corpus=corpus, ids=list(text_ids))


def withdrawn_votes(version_id: int, corpus: str) -> pl.DataFrame:
    """item_id, annotator and emotion."""
    sql = """
    SELECT item_id, annotator, emotion FROM store.labels JOIN store.sheets ON id = sheet_id
    JOIN store.items USING (text_id)
    WHERE labels.corpus = %(corpus)s AND version_id = %(id)s AND is_withdrawn AND NOT is_review
    """
    schema: dict[str, Any] = dict.fromkeys(("item_id", "annotator", "emotion"), pl.String)
    return pl.concat(read_chunks(sql, schema, id=version_id, corpus=corpus))


def labelled_texts(corpus: str) -> pl.DataFrame:
    """Each text of the current version that has added labels, with the number of those."""
    sql = """
    SELECT text, count(*) FROM store.label_states JOIN store.texts ON id = text_id
    WHERE corpus = %(corpus)s AND is_current AND NOT is_detached GROUP BY 1
    """
    return pl.concat(read_chunks(sql, {"text": pl.String, "labels": pl.Int64}, corpus=corpus))


def last_sheet_id(corpus: str) -> int | None:
    return query("SELECT max(id) FROM store.sheets WHERE corpus = :corpus", corpus=corpus)[0][0]
