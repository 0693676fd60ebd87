"""A measurement in tables and sentences, for the terminal and the Prefect UI."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from ..corpora.attributes import By
from ..measurement import queries
from ..measurement.result import MeasureResult
from .language import Words
from .share_sentences import ShareTests, annotators_rates, findings, overall

_MOST_ROWS = 200


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[dict[str, Any]]
    notes: list[str]


def sections(measured: MeasureResult) -> list[Section]:
    found = list(map(_section, measured.measurement_ids))
    return [*found, Section("Notes", [], measured.notes)] if measured.notes else found


def _section(measurement_id: int) -> Section:
    say, rows = Words("en"), [row._asdict() for row in queries.shares_of(measurement_id)]
    first, rates = rows[0], defaultdict(list)
    for rate in queries.annotator_shares_of(measurement_id):
        rates[rate.emotion, rate.place].append(rate._asdict())
    by = first["attribute"] and By(first["attribute"], first["period"])
    table = [
        {"emotion": row["emotion"]}
        | ({"group": row["value"]} if by else {})
        | {"texts": row["texts"], "labelled": row["labelled"]}
        | {"uncorrected count": _percent(row["detected_share"]), "share": _percent(row["share"])}
        | {
            "95% interval": ""
            if row["share"] is None
            else f"{_percent(row['low'])} to {_percent(row['high'])}"
        }
        | (
            {say("column.rates"): annotators_rates(say, rates[row["emotion"], row["place"]]) or ""}
            if rates
            else {}
        )
        for row in rows[:_MOST_ROWS]
    ]
    notes = [f"The view emotion_shares has all {len(rows):,} rows."] * (len(rows) > _MOST_ROWS)
    if by:
        tests = ShareTests(
            *(queries.tests_of(measurement_id, kind) for kind in ("omnibus", "trend", "pair"))
        )
        notes += findings(say, tests, rows)
    elif sentence := overall(say, rows, first["label_origin"]):
        notes += [sentence, *[say("shares.their_view")] * bool(rates)]
    return Section(
        f"{first['corpus']}{f' by {by}' if by else ''}, with {first['detector']}", table, notes
    )


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"
