"""Reading the labels that were added to a corpus, from sheets or on the annotation page."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import Connection, text

from ...db.bulk import copy_chunks, read_chunks
from ...db.connection import lock_until_commit, query, transaction
from ...workspace.files import PAGE_SCHEME

ANSWER_KEY_SCHEMA = {"text_id": pl.Int64, "annotator": pl.String, "emotion": pl.String}
"""The columns that say who answered, on which text and emotion."""


def _read_answers(
    connection: Connection,
    columns: dict[str, Any],
    booleans: list[str],
    where: str,
    **parameters: Any,
) -> pl.DataFrame:
    """Read the keys of the answers that meet a condition, with more typed and boolean columns."""
    selected = ", ".join([*ANSWER_KEY_SCHEMA, *columns, *(f"{name}::int" for name in booleans)])
    sql = (
        f"SELECT {selected} FROM store.label_states JOIN store.texts ON id = text_id WHERE {where}"
    )
    schema = ANSWER_KEY_SCHEMA | columns | dict.fromkeys(booleans, pl.Int8)
    answers = pl.concat(copy_chunks(connection, sql, schema, **parameters))
    return answers.cast(dict.fromkeys(booleans, pl.Boolean))


def added_labels(corpus: str, until_sheet_id: int | None) -> pl.DataFrame:
    """Return each annotator's latest answers, as they stood once this sheet had been added.

    Annotators may go on labelling during a run, whose results must rest on its version alone.
    """
    columns = {"text": pl.String, "label_origin": pl.String}
    booleans = ["present", "is_review", "is_decisive"]
    where = "corpus = %(corpus)s AND is_current"
    hide_later_sheets = text("SELECT set_config('affectbench.last_sheet_id', :id, true)")
    with transaction() as connection:
        connection.execute(hide_later_sheets, {"id": str(until_sheet_id or 0)})
        return _read_answers(connection, columns, booleans, where, corpus=corpus)


def label_history(corpus: str, text_ids: Sequence[int]) -> pl.DataFrame:
    """Return every answer on these texts, from every sheet that was not withdrawn."""
    columns = {"sheet_id": pl.Int32, "path": pl.String, "label_origin": pl.String}
    booleans = ["present", "is_review", "is_repeat"]
    where = "corpus = %(corpus)s AND text_id = ANY (%(ids)s::bigint[]) AND NOT is_withdrawn"
    with transaction() as connection:
        return _read_answers(
            connection, columns, booleans, where, corpus=corpus, ids=list(text_ids)
        )


def withdrawn_votes(version_id: int, corpus: str) -> pl.DataFrame:
    """Return the item_id, annotator and emotion of a version's votes from withdrawn sheets.

    An answer on the annotation page is withdrawn only while no version has it.
    """
    sql = f"""
    SELECT item_id, annotator, emotion FROM store.labels JOIN store.sheets ON id = sheet_id
    JOIN store.items USING (text_id)
    WHERE labels.corpus = %(corpus)s AND version_id = %(id)s AND is_withdrawn AND NOT is_review
      AND NOT starts_with(path, '{PAGE_SCHEME}')
    """
    schema: dict[str, Any] = dict.fromkeys(("item_id", "annotator", "emotion"), pl.String)
    return pl.concat(read_chunks(sql, schema, id=version_id, corpus=corpus))


def last_sheet_id(corpus: str) -> int | None:
    """Return the id of the latest sheet that was added to a corpus, or None."""
    return query("SELECT max(id) FROM store.sheets WHERE corpus = :corpus", corpus=corpus)[0][0]


def lock_sheets(connection: Connection, corpus: str) -> None:
    """Let one transaction at a time add to a corpus's sheets, so that their ids commit in order."""
    lock_until_commit(connection, f"sheets of {corpus}")


def freeze_sheets(corpus: str) -> int | None:
    """Return the id of the last sheet for a new version, and keep "undo" from withdrawing any.

    A version overwrites the file's labels with the added ones, so they could not be taken out again.
    """
    mark = text("""
        UPDATE store.responses SET is_in_a_version = true FROM store.sheets
        WHERE sheets.id = sheet_id AND corpus = :corpus AND NOT is_withdrawn AND NOT is_in_a_version
    """)
    with transaction() as connection:
        lock_sheets(connection, corpus)
        connection.execute(mark, {"corpus": corpus})
        return last_sheet_id(corpus)
