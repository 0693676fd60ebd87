"""Storing and reading measurements: a detector's shares on a corpus version, for one breakdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import polars as pl
from sqlalchemy import Row, text

from ..corpora.attributes import BreakdownAttribute
from ..corpora.queries.versions import CorpusVersion
from ..db import tables
from ..db.bulk import copy_frame
from ..db.connection import advisory_lock, query, transaction
from ..detection.queries.evaluations import Evaluation

_RECORD_TEST_TIMES = text("""
    INSERT INTO store.test_times
    SELECT DISTINCT corpus, attribute, measured_at
    FROM store.measured JOIN store.share_tests USING (measurement_id)
    WHERE measurement_id = ANY (:ids) AND attribute IS NOT NULL AND p_uncorrected IS NOT NULL
    ON CONFLICT DO NOTHING
""")
_STOP_REFRESHING = text("""
    UPDATE store.measurements SET refresh_options = NULL WHERE id IN (
        SELECT measurement_id FROM store.measured
        WHERE corpus = :corpus AND attribute = :attribute AND period IS NOT DISTINCT FROM :period
          AND weight IS NOT DISTINCT FROM :weight
    )
""")
_EARLIER_RUNS = """
    SELECT measurement_id FROM store.measured
    WHERE corpus = :corpus AND attribute IS NULL AND measurement_id <> :id
"""


@dataclass(frozen=True)
class RunColumns:
    """The columns of `store.measurements` that are the same for all measurements of a run."""

    random_labels: bool
    tests_in_run: int
    """The number of primary tests, which Holm's correction covered."""
    hypotheses_in_run: int | None
    """How many of them belong to the user's hypotheses. None if there is no hypothesis."""
    looks: int
    """The factor on every p-value for testing a growing sample repeatedly."""
    compared_new_texts: bool
    """Whether the run made any drift test."""
    run_id: UUID | None
    weight: str | None


@dataclass(frozen=True)
class Measurement:
    """One breakdown's rows."""

    by: BreakdownAttribute | None
    refresh_options: dict[str, Any]
    rows: dict[str, pl.DataFrame]
    """By the name of their table in the schema `store`."""


@dataclass(frozen=True)
class MeasurementSeries:
    """The unweighted measurements that continue each other over time, whichever detector each one used."""

    corpus: str
    by: BreakdownAttribute | None
    random_labels: bool

    def parameters(self) -> dict[str, Any]:
        """Return the parameters of the SQL condition `_IN_SERIES`."""
        return {"corpus": self.corpus, "random_labels": self.random_labels, **_by_columns(self.by)}


_IN_SERIES = """
    corpus = :corpus AND random_labels = :random_labels AND weight IS NULL
    AND attribute IS NOT DISTINCT FROM :attribute AND period IS NOT DISTINCT FROM :period
"""


def _by_columns(by: BreakdownAttribute | None) -> dict[str, str | None]:
    return {"attribute": by.attribute if by else None, "period": by.period if by else None}


def store_measurements(
    corpus: str,
    evaluation: Evaluation,
    run_columns: RunColumns,
    measurements: Sequence[Measurement],
    forgotten: Sequence[BreakdownAttribute],
) -> list[int]:
    """Store a run's measurements, stop refreshing the forgotten breakdowns, and return the ids.

    It stores all or none, since one correction covers the tests of all of them, and since readers
    of the views are to see either the earlier results or the new ones. The rows behind
    `analysis_table` replace those of the corpus's earlier runs.
    """
    measurement_ids = []
    with advisory_lock(f"store the measurements of {corpus}"), transaction() as connection:
        for measurement in measurements:
            insert = tables.measurements.insert().values(
                evaluation_id=evaluation.id,
                refresh_options=measurement.refresh_options,
                **_by_columns(measurement.by),
                **vars(run_columns),
            )
            inserted = connection.execute(insert.returning(tables.measurements.c.id))
            measurement_id = inserted.scalar_one()
            for table, frame in measurement.rows.items():
                if len(frame):
                    rows = frame.fill_nan(None).with_columns(measurement_id=measurement_id)
                    copy_frame(connection, f"store.{table}", rows)
            measurement_ids.append(measurement_id)
        connection.execute(_RECORD_TEST_TIMES, {"ids": measurement_ids})
        for table in ("analysis_formulas", "analysis_blocks"):
            delete = text(f"DELETE FROM store.{table} WHERE measurement_id IN ({_EARLIER_RUNS})")
            connection.execute(delete, {"corpus": corpus, "id": measurement_ids[0]})
        for by in forgotten:
            parameters = {"corpus": corpus, "weight": run_columns.weight, **_by_columns(by)}
            connection.execute(_STOP_REFRESHING, parameters)
    return measurement_ids


def earlier_breakdowns(
    corpus: str, weight: str | None = None
) -> dict[BreakdownAttribute, dict[str, Any] | None]:
    """Return all that a corpus was measured by, each with its options, or None if it is forgotten."""
    sql = """
    SELECT DISTINCT ON (attribute, period) attribute, period, refresh_options FROM store.measured
    WHERE corpus = :corpus AND attribute IS NOT NULL AND weight IS NOT DISTINCT FROM :weight
    ORDER BY attribute, period, measurement_id DESC
    """
    return {
        BreakdownAttribute(attribute, period): options
        for attribute, period, options in query(sql, corpus=corpus, weight=weight)
    }


def outdated_weights(version: CorpusVersion) -> list[str | None]:
    """Return the weights, or None for no weight, that only other versions were measured with."""
    sql = """
    SELECT weight FROM store.measured WHERE corpus = :corpus
    GROUP BY weight HAVING NOT bool_or(version_id = :id) ORDER BY weight
    """
    return [weight for (weight,) in query(sql, corpus=version.corpus, id=version.id)]


def load_shares(measurement_id: int) -> Sequence[Row[Any]]:
    """Return a measurement's shares, by emotion and group, with its corpus and detector."""
    sql = """
    SELECT * FROM store.measured JOIN store.shares USING (measurement_id)
    WHERE measurement_id = :id ORDER BY emotion, place
    """
    return query(sql, id=measurement_id)


def load_annotator_shares(measurement_id: int) -> Sequence[Row[Any]]:
    """Return each annotator's own share in a measurement, for each emotion and group."""
    sql = "SELECT * FROM store.annotator_shares WHERE measurement_id = :id ORDER BY annotator"
    return query(sql, id=measurement_id)


def load_share_tests(measurement_id: int, *kinds: str) -> list[dict[str, Any]]:
    """Return a measurement's tests of these kinds, smallest p-value first.

    Each has the columns of its kind's public view.
    """
    sql = """
    SELECT *, value AS difference, value AS slope, value::int AS compared_groups,
           value AS estimate, split_part(kind, ' ', 1) AS change
    FROM store.measured JOIN store.share_tests USING (measurement_id)
    WHERE measurement_id = :id AND kind = ANY (:kinds)
    ORDER BY p_value, p_uncorrected, emotion, value_a, value_b, event_on, kind
    """
    return [row._asdict() for row in query(sql, id=measurement_id, kinds=list(kinds))]


def load_coefficients(measurement_id: int) -> list[dict[str, Any]]:
    """Return a measurement's coefficients, with the columns of their public view."""
    sql = """
    SELECT *, value AS estimate FROM store.share_coefficients
    WHERE measurement_id = :id ORDER BY emotion, place
    """
    return [row._asdict() for row in query(sql, id=measurement_id)]


def load_distinctive_terms(measurement_id: int) -> Sequence[Row[Any]]:
    """Return the terms of each emotion, as a list, for a measurement of the whole corpus."""
    sql = """
    SELECT emotion, array_agg(term ORDER BY rank) AS terms
    FROM store.distinctive_terms JOIN store.shares USING (measurement_id, emotion, place)
    WHERE measurement_id = :id GROUP BY 1 ORDER BY 1
    """
    return query(sql, id=measurement_id)


def measurement_times(measurement_ids: Sequence[int]) -> list[datetime]:
    """Return the `measured_at` of these measurements, by which the public views tell them apart."""
    sql = "SELECT measured_at FROM store.measurements WHERE id = ANY (:ids)"
    return [row.measured_at for row in query(sql, ids=list(measurement_ids))]


def last_measurement(series: MeasurementSeries) -> Row[Any] | None:
    """Return the latest measurement of a series, or None if it has none."""
    sql = f"SELECT * FROM store.measured WHERE {_IN_SERIES} ORDER BY measurement_id DESC LIMIT 1"
    rows = query(sql, **series.parameters())
    return rows[0] if rows else None


def periods_with_drift_event(series: MeasurementSeries, emotion: str) -> set[str]:
    """Return the names of the periods for which a drift event has already been raised."""
    sql = f"""
    SELECT value FROM store.measured JOIN store.shares USING (measurement_id)
    WHERE {_IN_SERIES} AND emotion = :emotion AND moved
    """
    return {period for (period,) in query(sql, emotion=emotion, **series.parameters())}


def count_runs_with_drift_tests(corpus: str) -> int:
    """Count the runs of the past year that compared a corpus's new texts with its old ones."""
    # Every run has exactly one measurement without an attribute.
    sql = """
    SELECT count(*) FROM store.measured WHERE corpus = :corpus AND attribute IS NULL
      AND compared_new_texts AND measured_at > now() - interval '1 year'
    """
    return query(sql, corpus=corpus)[0][0]


def earlier_test_times(corpus: str, attributes: Sequence[str]) -> list[datetime]:
    """Return the times at which a corpus's shares were tested by any of these attributes."""
    sql = """
    SELECT DISTINCT tested_at FROM store.test_times
    WHERE corpus = :corpus AND attribute = ANY (:attributes)
    """
    return [time for (time,) in query(sql, corpus=corpus, attributes=list(attributes))]


def last_detector(corpus: str) -> str | None:
    """Return the name of the detector that last measured a corpus, or None."""
    sql = """
    SELECT detector FROM store.measured WHERE corpus = :corpus ORDER BY measurement_id DESC LIMIT 1
    """
    rows = query(sql, corpus=corpus)
    return rows[0].detector if rows else None
