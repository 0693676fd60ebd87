"""Students by name, the texts of their lessons, and what teachers have said about those."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row
from sqlalchemy.dialects.postgresql import insert

from ...core.detections import READABLE
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db import tables
from ...db.connection import query, transaction

_MAY_TEACH = """
    SELECT text_id, duplicate_group, fold FROM store.training_items AS own
    WHERE version_id = :version AND NOT is_labelled AND NOT EXISTS (
        SELECT FROM store.items WHERE :has_split AND version_id = :version
          AND text_group = own.text_group AND sample_place IS NOT NULL
    )
"""
"""The unlabelled items that share no group with the held-out split."""


def _of(version: CorpusVersion) -> dict[str, Any]:
    return {"version": version.id, "has_split": version.scored_split is not None}


def teachable_texts(version: CorpusVersion) -> int:
    sql = f"SELECT count(DISTINCT duplicate_group) FROM ({_MAY_TEACH}) AS free"
    return query(sql, **_of(version))[0][0]


def draw_lesson(version: CorpusVersion, size: int) -> int:
    """One text of each group of near-duplicates, in a shuffle in which a larger draw adds to a smaller."""
    sql = f"""
    WITH drawn AS (
        SELECT ARRAY(
            SELECT id FROM store.texts
            WHERE id IN (SELECT min(text_id) FROM ({_MAY_TEACH}) AS free GROUP BY duplicate_group)
            ORDER BY digest LIMIT :size
        ) AS text_ids
    ), known AS (
        SELECT id FROM store.lessons JOIN drawn USING (text_ids) WHERE version_id = :version
    ), new AS (
        INSERT INTO store.lessons (version_id, text_ids)
        SELECT :version, text_ids FROM drawn WHERE NOT EXISTS (TABLE known) RETURNING id
    ) TABLE known UNION TABLE new
    """
    return query(sql, **_of(version), size=size)[0].id


def lesson_version(lesson_id: int) -> CorpusVersion:
    sql = "SELECT version_id FROM store.lessons WHERE id = :id"
    return get_version(query(sql, id=lesson_id)[0].version_id)


def lesson_folds(lesson_id: int, current: CorpusVersion) -> dict[int, int]:
    """The fold of each of its texts that may still teach, in the order of the draw."""
    sql = f"""
    SELECT text_id, min(fold) FROM store.lessons
    CROSS JOIN unnest(text_ids) WITH ORDINALITY AS drawn (text_id, place)
    JOIN ({_MAY_TEACH}) AS free USING (text_id) WHERE id = :id GROUP BY text_id, place ORDER BY place
    """
    return {text_id: fold for text_id, fold in query(sql, **_of(current), id=lesson_id)}


def scored_labelled_texts(version: CorpusVersion) -> list[str]:
    sql = """
    SELECT text FROM store.texts
    WHERE id IN (SELECT text_id FROM store.items WHERE version_id = :id AND sample_place > 0)
    """
    return [text for (text,) in query(sql, id=version.id)]


def unanswered_texts(lesson_id: int, teacher_id: int) -> list[int]:
    sql = """
    SELECT texts.id FROM store.lessons
    CROSS JOIN unnest(text_ids) WITH ORDINALITY AS drawn (text_id, place)
    JOIN store.texts ON texts.id = drawn.text_id WHERE lessons.id = :id AND NOT EXISTS (
        SELECT FROM store.predictions WHERE detector_id = :teacher AND text_id = texts.id
    ) ORDER BY place
    """
    return [text_id for (text_id,) in query(sql, id=lesson_id, teacher=teacher_id)]


def readable_answers(teacher_id: int, text_ids: Sequence[int]) -> Sequence[Row[Any]]:
    sql = """
    SELECT text, scores, predicted
    FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS drawn (text_id, place)
    JOIN store.predictions USING (text_id) JOIN store.texts ON texts.id = text_id
    WHERE detector_id = :teacher AND occurrence = 0 AND status = ANY (:readable) ORDER BY place
    """
    return query(sql, ids=list(text_ids), teacher=teacher_id, readable=list(READABLE))


def name_student(name: str, lesson_id: int, spec: dict[str, Any]) -> None:
    values = {"lesson_id": lesson_id, "spec": spec}
    row = insert(tables.students).values(name=name, **values)
    with transaction() as connection:
        connection.execute(row.on_conflict_do_update(index_elements=["name"], set_=values))


def student_specs() -> dict[str, dict[str, Any]]:
    return {row.name: row.spec for row in query("SELECT name, spec FROM store.students")}


def names_another_kind(name: str) -> bool:
    sql = """
    SELECT 1 FROM store.evaluations JOIN store.detectors ON detectors.id = detector_id
    WHERE detector = :name AND NOT spec ? 'taught_by' LIMIT 1
    """
    return bool(query(sql, name=name))
