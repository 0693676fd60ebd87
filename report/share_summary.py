"""Measurements as tables and sentences, for the terminal and for the Prefect UI."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..corpora.attributes import BreakdownAttribute
from ..measurement import queries
from ..measurement.result import MeasureResult
from .chapter import Row
from .language import Words
from .share_sentences import ShareTests, annotator_rates, findings, overall_shares

_MAX_ROWS = 200


@dataclass(frozen=True)
class MeasurementSummary:
    """A titled table, with its cells formatted for display, and the sentences below it."""

    title: str
    rows: list[dict[str, Any]]
    notes: list[str]


def summarise_measurements(measured: MeasureResult) -> list[MeasurementSummary]:
    """Return a section for each measurement of a run, and a last one for the run's notes."""
    summary = [_section(measurement_id) for measurement_id in measured.measurement_ids]
    if measured.notes:
        summary.append(MeasurementSummary("Notes", [], measured.notes))
    return summary


def _section(measurement_id: int) -> MeasurementSummary:
    say = Words("en")
    shares = [row._asdict() for row in queries.load_shares(measurement_id)]
    first = shares[0]
    rates = defaultdict(list)
    for rate in queries.load_annotator_shares(measurement_id):
        rates[rate.emotion, rate.place].append(rate._asdict())

    table = []
    for share in shares[:_MAX_ROWS]:
        cells = _share_cells(share)
        if rates:
            group_rates = rates[share["emotion"], share["place"]]
            cells[say("column.rates")] = annotator_rates(say, group_rates) or ""
        table.append(cells)

    notes = []
    if len(shares) > _MAX_ROWS:
        notes.append(f"The view emotion_shares has all {len(shares):,} rows.")
    subject = first["corpus"]
    if first["attribute"]:
        subject += f" by {BreakdownAttribute(first['attribute'], first['period'])}"
        tests = ShareTests(
            omnibus=queries.load_share_tests(measurement_id, "omnibus"),
            trends=queries.load_share_tests(measurement_id, "trend"),
            differences=queries.load_share_tests(measurement_id, "pair"),
            events=queries.load_share_tests(measurement_id, "level change", "slope change"),
        )
        notes += findings(say, tests, shares)
    else:
        sentence = overall_shares(say, shares, first["label_origin"])
        if sentence:
            notes.append(sentence)
        if sentence and rates:
            notes.append(say("shares.their_view"))
    return MeasurementSummary(f"{subject}, with {first['detector']}", table, notes)


def _share_cells(row: Row) -> dict[str, Any]:
    cells = {"emotion": row["emotion"]}
    if row["attribute"]:
        cells["group"] = row["value"]
    interval = "" if row["share"] is None else f"{_percent(row['low'])} to {_percent(row['high'])}"
    return cells | {
        "texts": row["texts"],
        "labelled": row["labelled"],
        "uncorrected count": _percent(row["detected_share"]),
        "share": _percent(row["share"]),
        "95% interval": interval,
    }


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
