"""Measurements: a detector's shares on a corpus version, overall or by one attribute."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row

from ..core.measuring import By
from . import tables
from .bulk import copy_frame
from .connection import query, transaction
from .evaluations import COLUMNS, Evaluation


def store_measurement(
    evaluation: Evaluation,
    by: By | None,
    random_labels: bool,
    shares: pl.DataFrame,
    tests: pl.DataFrame,
    run_id: UUID | None,
) -> int:
    row = tables.measurements.insert().values(
        evaluation_id=evaluation.id,
        attribute=by and by.attribute,
        period=by and by.period,
        random_labels=random_labels,
        run_id=run_id,
    )
    with transaction() as connection:
        made = connection.execute(row.returning(tables.measurements.c.id)).scalar_one()
        for table, rows in (("store.shares", shares), ("store.share_tests", tests)):
            if len(rows):
                copy_frame(connection, table, rows.fill_nan(None).with_columns(measurement_id=made))
    return made


def shares_of(measurement_id: int) -> Sequence[Row[Any]]:
    sql = """
    SELECT * FROM store.measured JOIN store.shares USING (measurement_id)
    WHERE measurement_id = :id ORDER BY emotion, place
    """
    return query(sql, id=measurement_id)


def tests_of(measurement_id: int) -> Sequence[Row[Any]]:
    sql = """
    SELECT * FROM store.share_tests WHERE measurement_id = :id
    ORDER BY p_value, p_uncorrected, emotion, value_a, value_b
    """
    return query(sql, id=measurement_id)


def earlier_shares(measurement_id: int) -> Sequence[Row[Any]] | None:
    """The latest corrected share before it of each emotion and group, by whatever detector.
    None if nothing was measured that way before."""
    sql = """
    SELECT DISTINCT ON (emotion, value) shares.* FROM store.measured AS own
    JOIN store.measured AS earlier ON earlier.measurement_id < own.measurement_id
     AND (earlier.corpus, earlier.attribute, earlier.period, earlier.random_labels)
         IS NOT DISTINCT FROM (own.corpus, own.attribute, own.period, own.random_labels)
    JOIN store.shares ON shares.measurement_id = earlier.measurement_id
    WHERE own.measurement_id = :id ORDER BY emotion, value, share IS NULL, shares.measurement_id DESC
    """
    rows = query(sql, id=measurement_id)
    return [row for row in rows if row.share is not None] if rows else None


def scored_evaluations(version_id: int) -> list[Evaluation]:
    """Each name's result on the version's leaderboard."""
    sql = f"""
    SELECT {COLUMNS} FROM store.evaluations WHERE id IN (
        SELECT evaluation_id FROM store.current_evaluations WHERE version_id = :id
    ) ORDER BY detector
    """
    return [Evaluation(*row) for row in query(sql, id=version_id)]


def is_imported(evaluation: Evaluation) -> bool:
    sql = "SELECT per_item FROM store.detectors WHERE id = :id"
    return query(sql, id=evaluation.detector_id)[0].per_item


def references_used(corpus: str) -> list[str]:
    """How the runs on this corpus were given their detectors, latest first."""
    sql = """
    SELECT reference #>> '{}' FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    JOIN store.runs ON runs.id = evaluations.run_id
    CROSS JOIN jsonb_path_query(
        parameters, '$.keyvalue() ? (@.key starts with "detector").value[*]'
    ) AS reference
    WHERE corpus = :corpus AND jsonb_typeof(reference) = 'string'
    GROUP BY 1 ORDER BY max(requested_at) DESC
    """
    return [reference for (reference,) in query(sql, corpus=corpus)]


def last_measured_with(corpus: str) -> list[str]:
    sql = "SELECT detector FROM store.measured WHERE corpus = :corpus ORDER BY measurement_id DESC"
    return [name for (name,) in query(f"{sql} LIMIT 1", corpus=corpus)]
