"""Measurements as tables and sentences, for the terminal and for the Prefect UI."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..corpora.attributes import BreakdownAttribute
from ..measurement import queries
from ..measurement.result import MeasureResult
from .chapter import Row
from .coefficients import coefficient_tables, untested_controls
from .language import Words
from .share_findings import findings
from .share_sentences import ShareTests, annotator_rates, overall_shares
from .word_sections import frame_hint

_MAX_ROWS = 200


@dataclass(frozen=True)
class MeasurementSummary:
    """A titled table, with its cells formatted for display, and the sentences below it."""

    title: str
    rows: list[dict[str, Any]]
    notes: list[str]


def summarise_measurements(measured: MeasureResult) -> list[MeasurementSummary]:
    """Return the sections of each measurement of a run, the corpus's words, and the run's notes."""
    summary = []
    for measurement_id in measured.measurement_ids:
        section = _section(measurement_id)
        summary += [section, *_regression(measurement_id, section.title)]
    summary += _words(measured)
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
    if first["weight"]:
        subject += f", weighted by {first['weight']}"
    return MeasurementSummary(f"{subject}, with {first['detector']}", table, notes)


def _regression(measurement_id: int, title: str) -> list[MeasurementSummary]:
    """Return the coefficients of the controls. The sentences above them have those of the groups."""
    say = Words("en")
    rows = [row for row in queries.load_coefficients(measurement_id) if row["is_control"]]
    sections = [
        MeasurementSummary(
            table.title,
            [dict(zip(table.header, row, strict=True)) for row in table.formatted_rows(say)],
            [],
        )
        for table in coefficient_tables(say, rows, title)
    ]
    notes = list(untested_controls(say, rows, names_categories=True))
    if notes:
        sections = sections or [MeasurementSummary(say("controls.table", title=title), [], [])]
        sections[-1].notes.extend(notes)
    return sections


def _words(measured: MeasureResult) -> list[MeasurementSummary]:
    """Return the whole corpus's distinctive terms. The report has those of each group."""
    say = Words("en")
    rows = queries.load_distinctive_terms(measured.measurement_ids[0])
    if not rows:
        return []
    table = [{"emotion": row.emotion, say("column.terms"): ", ".join(row.terms)} for row in rows]
    hint = frame_hint(say, measured.corpus, [term for row in rows for term in row.terms])
    notes = [say("words.about", detector=measured.detector), *filter(None, [hint])]
    return [MeasurementSummary(say("words.terms", title=measured.corpus), table, notes)]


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
