"""Reading a corpus's health from the views."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from ...db.connection import query


@dataclass(frozen=True)
class Health:
    """A corpus's rows of the views `corpus_health`, `label_balance` and `split_overlap`."""

    overall: Row[Any]
    labels: Sequence[Row[Any]]
    overlaps: Sequence[Row[Any]]


def corpus_health(corpus: str) -> Health:
    """Read the health of a corpus's current version, with annotator agreement beside the labels."""
    return Health(
        overall=query("SELECT * FROM corpus_health WHERE corpus = :corpus", corpus=corpus)[0],
        labels=query(
            """
            SELECT b.*, a.agreement, a.annotator_f1, a.krippendorff_alpha FROM label_balance AS b
            LEFT JOIN annotator_agreement AS a USING (corpus, emotion)
            WHERE corpus = :corpus ORDER BY emotion
            """,
            corpus=corpus,
        ),
        overlaps=query(
            "SELECT * FROM split_overlap WHERE corpus = :corpus ORDER BY 2, 3", corpus=corpus
        ),
    )
