"""A corpus's health, from the views of the same names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from ...db.connection import query


@dataclass(frozen=True)
class Health:
    overall: Row[Any]
    labels: Sequence[Row[Any]]
    overlaps: Sequence[Row[Any]]


def corpus_health(corpus: str) -> Health:
    return Health(
        query("SELECT * FROM corpus_health WHERE corpus = :corpus", corpus=corpus)[0],
        query(
            """
            SELECT b.*, a.agreement, a.annotator_f1, a.krippendorff_alpha FROM label_balance AS b
            LEFT JOIN annotator_agreement AS a USING (corpus, emotion)
            WHERE corpus = :corpus ORDER BY emotion
            """,
            corpus=corpus,
        ),
        query("SELECT * FROM split_overlap WHERE corpus = :corpus ORDER BY 2, 3", corpus=corpus),
    )
