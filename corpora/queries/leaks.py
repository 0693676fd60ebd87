"""The texts that detectors were trained on, and which scored texts are among them."""

from typing import Literal

import numpy as np

from ...db.connection import query

Kind = Literal["exact", "near", "fold"]


def training_text_ids(teachers: list[int], declared_versions: list[int]) -> np.ndarray:
    """With the texts that they were translated from."""
    sql = """
    SELECT DISTINCT unnest(ARRAY[text_id, origin_text_id]) FROM store.training_items
    WHERE version_id = ANY (:teachers) AND is_labelled OR version_id = ANY (:declared)
    """
    rows = query(sql, teachers=teachers, declared=declared_versions)
    return np.sort(np.array([text_id for (text_id,) in rows], np.int64))


def item_texts(version_id: int) -> np.ndarray:
    """Three rows: each item's text, the text that it goes back to, and its near-duplicate group."""
    sql = """
    SELECT text_id, origin_text_id, duplicate_group FROM store.items
    WHERE version_id = :version ORDER BY position
    """
    return np.array([tuple(row) for row in query(sql, version=version_id)], np.int64).T
