"""Students, their distillation sets (`store.lessons`), and teachers' predictions for those."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row
from sqlalchemy.dialects.postgresql import insert

from ...core.detections import READABLE_STATUSES
from ...corpora.queries.contents import open_version
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db import tables
from ...db.columnar import array_literal
from ...db.connection import query, transaction

_ELIGIBLE_ITEMS = """
    SELECT text_id, duplicate_group, fold FROM store.training_items
    WHERE version_id = :version AND NOT is_labelled AND text_group <> ALL (CAST(:held_out AS int[]))
"""
"""The items that a student may learn from: unlabelled, and in no group of the held-out split."""


def _eligibility_parameters(version: CorpusVersion) -> dict[str, Any]:
    held_out_groups = np.zeros(0, np.int32)
    if version.scored_split:
        with open_version(version) as contents:
            held_out_groups = np.unique(contents.text_groups()[contents.is_scored]) + 1
    return {"version": version.id, "held_out": array_literal(held_out_groups)}


def count_eligible_texts(version: CorpusVersion) -> int:
    """Count the texts that a student may learn from. Near-duplicates count as one."""
    sql = f"SELECT count(DISTINCT duplicate_group) FROM ({_ELIGIBLE_ITEMS}) AS free"
    return query(sql, **_eligibility_parameters(version))[0][0]


def draw_texts(version: CorpusVersion, size: int) -> int:
    """Draw a distillation set, and return its id. The same draw always has the same id.

    It takes one text from each group of near-duplicates, in the order of their hashes, so that a
    larger draw contains a smaller one.
    """
    sql = f"""
    WITH drawn AS (
        SELECT ARRAY(
            SELECT id FROM store.texts
            WHERE id IN (SELECT min(text_id) FROM ({_ELIGIBLE_ITEMS}) AS free GROUP BY duplicate_group)
            ORDER BY digest LIMIT :size
        ) AS text_ids
    ), known AS (
        SELECT id FROM store.lessons JOIN drawn USING (text_ids) WHERE version_id = :version
    ), new AS (
        INSERT INTO store.lessons (version_id, text_ids)
        SELECT :version, text_ids FROM drawn WHERE NOT EXISTS (TABLE known) RETURNING id
    ) TABLE known UNION TABLE new
    """
    return query(sql, **_eligibility_parameters(version), size=size)[0].id


def drawn_version(distillation_set_id: int) -> CorpusVersion:
    """Return the corpus version that a distillation set was drawn from."""
    sql = "SELECT version_id FROM store.lessons WHERE id = :id"
    return get_version(query(sql, id=distillation_set_id)[0].version_id)


def eligible_text_folds(distillation_set_id: int, current: CorpusVersion) -> dict[int, int]:
    """Return the fold of each drawn text that is still eligible, by id, in the order of the draw."""
    sql = f"""
    SELECT text_id, min(fold) FROM store.lessons
    CROSS JOIN unnest(text_ids) WITH ORDINALITY AS drawn (text_id, place)
    JOIN ({_ELIGIBLE_ITEMS}) AS free USING (text_id) WHERE id = :id GROUP BY text_id, place ORDER BY place
    """
    return {
        text_id: fold
        for text_id, fold in query(sql, **_eligibility_parameters(current), id=distillation_set_id)
    }


def scored_labelled_texts(version: CorpusVersion) -> list[str]:
    """Return the labelled texts on which detectors are scored in a corpus version."""
    sql = """
    SELECT text FROM store.texts
    WHERE id IN (SELECT text_id FROM store.labelled_items WHERE version_id = :id AND scored)
    """
    return [text for (text,) in query(sql, id=version.id)]


def texts_without_prediction(distillation_set_id: int, teacher_id: int) -> list[int]:
    """Return the ids of the drawn texts that a teacher has yet to label, in the order of the draw."""
    sql = """
    SELECT texts.id FROM store.lessons
    CROSS JOIN unnest(text_ids) WITH ORDINALITY AS drawn (text_id, place)
    JOIN store.texts ON texts.id = drawn.text_id WHERE lessons.id = :id AND NOT EXISTS (
        SELECT FROM store.predictions WHERE detector_id = :teacher AND text_id = texts.id
    ) ORDER BY place
    """
    return [text_id for (text_id,) in query(sql, id=distillation_set_id, teacher=teacher_id)]


def readable_predictions(teacher_id: int, text_ids: Sequence[int]) -> Sequence[Row[Any]]:
    """Return the text, scores and decisions of each readable prediction, in the order given."""
    sql = """
    SELECT text, scores, predicted
    FROM unnest(CAST(:ids AS bigint[])) WITH ORDINALITY AS drawn (text_id, place)
    JOIN store.predictions USING (text_id) JOIN store.texts ON texts.id = text_id
    WHERE detector_id = :teacher AND occurrence = 0 AND status = ANY (:readable) ORDER BY place
    """
    return query(sql, ids=list(text_ids), teacher=teacher_id, readable=list(READABLE_STATUSES))


def store_student_spec(name: str, distillation_set_id: int, spec: dict[str, Any]) -> None:
    """Store a student's fields, in place of any under the same name."""
    values = {"lesson_id": distillation_set_id, "spec": spec}
    row = insert(tables.students).values(name=name, **values)
    with transaction() as connection:
        connection.execute(row.on_conflict_do_update(index_elements=["name"], set_=values))


def student_specs() -> dict[str, dict[str, Any]]:
    """Return the stored fields of every student, by name."""
    return {row.name: row.spec for row in query("SELECT name, spec FROM store.students")}


def is_name_of_other_detector(name: str) -> bool:
    """Return whether a detector that is no student has been evaluated under this name."""
    sql = """
    SELECT 1 FROM store.evaluations JOIN store.detectors ON detectors.id = detector_id
    WHERE detector = :name AND NOT spec ? 'taught_by' LIMIT 1
    """
    return bool(query(sql, name=name))
