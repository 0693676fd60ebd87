"""Reading the texts that detectors were trained on, and those that they are scored on."""

from typing import Literal

import numpy as np

from ...db.connection import query

LeakKind = Literal["exact", "near", "fold"]
"""How a text leaked: it was trained on, a near-duplicate was, or its group spans folds."""


def training_text_ids(training_versions: list[int], declared_versions: list[int]) -> np.ndarray:
    """Return the sorted ids of these versions' training texts, and of their translations' sources.

    Of `training_versions` only the labelled texts count, and of `declared_versions` all.
    """
    sql = """
    SELECT DISTINCT unnest(ARRAY[text_id, origin_text_id]) FROM store.training_items
    WHERE version_id = ANY (:training) AND is_labelled OR version_id = ANY (:declared)
    """
    rows = query(sql, training=training_versions, declared=declared_versions)
    return np.sort(np.array([text_id for (text_id,) in rows], np.int64))
