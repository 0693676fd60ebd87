"""Paired tests between one detector's results on two sets of texts that share items."""

from dataclasses import asdict, replace

import numpy as np
from sqlalchemy.dialects.postgresql import insert

from ..core.bootstrap import Outcomes, resample
from ..core.statistics import Difference, paired_differences
from . import tables
from .connection import query, transaction
from .scores import load_outcomes


def current_evaluation(corpus: str, detector: str) -> int | None:
    sql = "SELECT evaluation_id FROM leaderboard WHERE corpus = :corpus AND detector = :detector"
    return next((row[0] for row in query(sql, corpus=corpus, detector=detector)), None)


def _rows_by_source(evaluation_id: int) -> dict[tuple[str, int], int]:
    """Two items are the same if they have one id and go back to one text."""
    sql = """
    SELECT item_id, origin_text_id, draw FROM store.items AS i
    JOIN store.evaluations AS e ON e.version_id = i.version_id AND i.draw <= e.n
    WHERE e.id = :id ORDER BY draw
    """
    return {(row.item_id, row.origin_text_id): row.draw - 1 for row in query(sql, id=evaluation_id)}


def compare_item_by_item(a: int, b: int, single_label: bool) -> tuple[int, list[Difference]]:
    """Stores and returns A minus B on their shared items, with the number of those."""
    places = [_rows_by_source(a), _rows_by_source(b)]
    if not (shared := [item for item in places[0] if item in places[1]]):
        return 0, []
    sides = [
        _subset(
            load_outcomes(evaluation_id, single_label), np.array([rows[item] for item in shared])
        )
        for evaluation_id, rows in zip((a, b), places, strict=True)
    ]
    first, second = resample(sides)
    differences = paired_differences(first, second, single_label)
    pair = {"evaluation_a": a, "evaluation_b": b, "n": len(shared)}
    with transaction() as connection:
        for difference in differences:
            row = insert(tables.item_differences).values(pair | asdict(difference))
            connection.execute(row.on_conflict_do_nothing())
    return len(shared), differences


def _subset(outcomes: Outcomes, rows: np.ndarray) -> Outcomes:
    arrays = {k: v[rows] for k, v in vars(outcomes).items() if isinstance(v, np.ndarray)}
    return replace(outcomes, **arrays)
