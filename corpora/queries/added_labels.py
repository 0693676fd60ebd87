"""Reading the labels that were added to a corpus from sheets."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ...db.bulk import read_chunks
from ...db.connection import query

ANSWER_KEY_SCHEMA = {"text_id": pl.Int64, "annotator": pl.String, "emotion": pl.String}
"""The columns that say who answered, on which text and emotion."""


def _read_answers(
    columns: dict[str, Any], booleans: list[str], where: str, **parameters: Any
) -> pl.DataFrame:
    """Read the keys of the answers that meet a condition, with more typed and boolean columns."""
    selected = ", ".join([*ANSWER_KEY_SCHEMA, *columns, *(f"{name}::int" for name in booleans)])
    sql = (
        f"SELECT {selected} FROM store.label_states JOIN store.texts ON id = text_id WHERE {where}"
    )
    schema = ANSWER_KEY_SCHEMA | columns | dict.fromkeys(booleans, pl.Int8)
    answers = pl.concat(read_chunks(sql, schema, **parameters))
    return answers.cast(dict.fromkeys(booleans, pl.Boolean))


def added_labels(corpus: str) -> pl.DataFrame:
    """Return each annotator's latest answers, as the view `added_labels` shows them."""
    columns = {"text": pl.String, "label_origin": pl.String}
    booleans = ["present", "is_review", "is_decisive"]
    return _read_answers(columns, booleans, "corpus = %(corpus)s AND is_current", corpus=corpus)


def label_history(corpus: str, text_ids: Sequence[int]) -> pl.DataFrame:
    """Return every answer on these texts, from every sheet that was not withdrawn."""
    columns = {"sheet_id": pl.Int32, "path": pl.String, "label_origin": pl.String}
    booleans = ["present", "is_review", "is_repeat"]
    where = "corpus = %(corpus)s AND text_id = ANY (%(ids)s::bigint[]) AND NOT is_withdrawn"
    return _read_answers(columns, booleans, where, corpus=corpus, ids=list(text_ids))


def withdrawn_votes(version_id: int, corpus: str) -> pl.DataFrame:
    """Return the item_id, annotator and emotion of a version's votes from withdrawn sheets."""
    sql = """
    SELECT item_id, annotator, emotion FROM store.labels JOIN store.sheets ON id = sheet_id
    JOIN store.items USING (text_id)
    WHERE labels.corpus = %(corpus)s AND version_id = %(id)s AND is_withdrawn AND NOT is_review
    """
    schema: dict[str, Any] = dict.fromkeys(("item_id", "annotator", "emotion"), pl.String)
    return pl.concat(read_chunks(sql, schema, id=version_id, corpus=corpus))


def last_sheet_id(corpus: str) -> int | None:
    """Return the id of the latest sheet that was added to a corpus, or None."""
    return query("SELECT max(id) FROM store.sheets WHERE corpus = :corpus", corpus=corpus)[0][0]
