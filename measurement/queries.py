"""Measurements: a detector's shares on a corpus version, overall or by one attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row

from ..corpora.attributes import By
from ..db import tables
from ..db.bulk import copy_frame
from ..db.connection import query, transaction
from ..detection.queries.evaluations import Evaluation


@dataclass(frozen=True)
class RunFacts:
    """What holds for all measurements of one run, named as their columns."""

    random_labels: bool
    tests_in_run: int
    looks: int
    compared_new_texts: bool
    run_id: UUID | None


@dataclass(frozen=True)
class Measurement:
    by: By | None
    shares: pl.DataFrame
    annotator_shares: pl.DataFrame
    share_tests: pl.DataFrame


def store_measurements(
    evaluation: Evaluation, facts: RunFacts, measurements: Sequence[Measurement]
) -> list[int]:
    """Stores all or none, since one correction covers their tests. Returns their ids."""
    ids = []
    with transaction() as connection:
        for each in measurements:
            row = tables.measurements.insert().values(
                evaluation_id=evaluation.id, **_by(each.by), **vars(facts)
            )
            ids.append(connection.execute(row.returning(tables.measurements.c.id)).scalar_one())
            for table in ("shares", "annotator_shares", "share_tests"):
                if len(rows := getattr(each, table)):
                    copy_frame(
                        connection,
                        f"store.{table}",
                        rows.fill_nan(None).with_columns(measurement_id=ids[-1]),
                    )
    return ids


def _by(by: By | None) -> dict[str, str | None]:
    return {"attribute": by.attribute if by else None, "period": by.period if by else None}


def shares_of(measurement_id: int) -> Sequence[Row[Any]]:
    sql = """
    SELECT * FROM store.measured JOIN store.shares USING (measurement_id)
    WHERE measurement_id = :id ORDER BY emotion, place
    """
    return query(sql, id=measurement_id)


def measurement_times(measurement_ids: Sequence[int]) -> list[datetime]:
    """Return the `measured_at` of these measurements, by which the public views tell them apart."""
    sql = "SELECT measured_at FROM store.measurements WHERE id = ANY (:ids)"
    return [row.measured_at for row in query(sql, ids=list(measurement_ids))]


def annotator_shares_of(measurement_id: int) -> Sequence[Row[Any]]:
    sql = "SELECT * FROM store.annotator_shares WHERE measurement_id = :id ORDER BY annotator"
    return query(sql, id=measurement_id)


def tests_of(measurement_id: int, kind: str) -> list[dict[str, Any]]:
    """With the columns of that kind's public view, the smallest p-values first."""
    sql = """
    SELECT *, value AS difference, value AS slope, value::int AS compared_groups
    FROM store.measured JOIN store.share_tests USING (measurement_id)
    WHERE measurement_id = :id AND kind = :kind ORDER BY p_value, p_uncorrected, emotion, value_a, value_b
    """
    return [row._asdict() for row in query(sql, id=measurement_id, kind=kind)]


_SAME_KIND = """
    corpus = :corpus AND random_labels = :random_labels
    AND attribute IS NOT DISTINCT FROM :attribute AND period IS NOT DISTINCT FROM :period
"""


def last_measurement(corpus: str, by: By | None, random_labels: bool) -> Row[Any] | None:
    """The latest of this kind, by whatever detector."""
    sql = f"SELECT * FROM store.measured WHERE {_SAME_KIND} ORDER BY measurement_id DESC LIMIT 1"
    return next(iter(query(sql, corpus=corpus, random_labels=random_labels, **_by(by))), None)


def announced_periods(corpus: str, by: By | None, random_labels: bool, emotion: str) -> set[str]:
    """Those for which a move has been announced."""
    sql = f"""
    SELECT value FROM store.measured JOIN store.shares USING (measurement_id)
    WHERE {_SAME_KIND} AND emotion = :emotion AND moved
    """
    rows = query(sql, corpus=corpus, random_labels=random_labels, emotion=emotion, **_by(by))
    return {value for (value,) in rows}


def comparing_runs(corpus: str) -> int:
    """How many runs of the past year compared new texts with old ones."""
    sql = """
    SELECT count(*) FROM store.measured WHERE corpus = :corpus AND attribute IS NULL
      AND compared_new_texts AND measured_at > now() - interval '1 year'
    """
    return query(sql, corpus=corpus)[0][0]


def times_of_tests(corpus: str, attributes: Sequence[str]) -> list[datetime]:
    """When the corpus's shares were tested by one of these attributes."""
    sql = """
    SELECT DISTINCT measured_at FROM store.measured JOIN store.share_tests USING (measurement_id)
    WHERE corpus = :corpus AND attribute = ANY (:attributes) AND p_uncorrected IS NOT NULL
    """
    return [time for (time,) in query(sql, corpus=corpus, attributes=list(attributes))]


def last_measured_with(corpus: str) -> list[str]:
    sql = "SELECT detector FROM store.measured WHERE corpus = :corpus ORDER BY measurement_id DESC"
    return [name for (name,) in query(f"{sql} LIMIT 1", corpus=corpus)]
