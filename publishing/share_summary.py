"""A measurement in tables and sentences, for the terminal and the Prefect UI."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.measuring import By, Measured
from ..core.significance import LEVEL
from ..db import shares

_MOST_ROWS, _MOST_SENTENCES = 200, 12
_WHOSE = {"human": "labelled by people", "model": "labelled by a model", "unstated": "labelled"}


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[dict[str, Any]]
    notes: list[str]


def sections(measured: Measured) -> list[Section]:
    found = list(map(_section, measured.measurement_ids))
    return [*found, Section("Notes", [], measured.notes)] if measured.notes else found


def _section(measurement_id: int) -> Section:
    rows = shares.shares_of(measurement_id)
    first, supported = rows[0], [row for row in rows if row.share is not None]
    by = first.attribute and By(first.attribute, first.period)
    table = [
        {"emotion": row.emotion}
        | ({"group": row.value} if by else {})
        | {"texts": row.texts, "labelled": row.labelled}
        | {"uncorrected count": _percent(row.detected_share), "share": _percent(row.share)}
        | {
            "95% interval": ""
            if row.share is None
            else f"{_percent(row.low)} to {_percent(row.high)}"
        }
        for row in rows[:_MOST_ROWS]
    ]
    notes = [f"The view emotion_shares has all {len(rows):,} rows."] * (len(rows) > _MOST_ROWS)
    if by:
        notes += _findings(shares.tests_of(measurement_id), first.period)
    elif supported:
        notes.append(_for_a_paper(supported))
    return Section(
        f"{first.corpus}{f' by {by}' if by else ''}, with {first.detector}", table, notes
    )


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _finding(test: Any, period: str | None) -> str:
    sign = 1 if test.value > 0 else -1
    digits = 1 if abs(test.value) >= 0.01 else 2 if abs(test.value) >= 0.001 else 3
    figures = (test.value, *(test.low, test.high)[::sign])
    size, low, high = (f"{100 * sign * each:.{digits}f}" for each in figures)
    higher, lower = (test.value_a, test.value_b)[::sign]
    claim = (
        f"is {size} percentage points higher in {higher} than in {lower}"
        if higher is not None
        else f"{'rose' if sign > 0 else 'fell'} by {size} percentage points a {period}"
    )
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    return (
        f"The share of {test.emotion} {claim} (95% CI {low} to {high}; Holm-corrected {p_value})."
    )


def _findings(tests: Sequence[Any], period: str | None) -> list[str]:
    said = []
    for is_trend, kind in ((True, "trends"), (False, "differences")):
        family = [test for test in tests if (test.value_a is None) == is_trend]
        clear = [test for test in family if test.p_value < LEVEL]
        said += [_finding(test, period) for test in clear[:_MOST_SENTENCES]]
        if family:
            view = "share_trends" if is_trend else "share_differences"
            said.append(f"Significant {kind}: {len(clear)} of {len(family):,} tested (see {view}).")
    return said


def _for_a_paper(rows: Sequence[Any]) -> str:
    first, (fewest, most) = rows[0], (pick(row.labelled for row in rows) for pick in (min, max))
    figures = "; ".join(
        f"{row.emotion} {row.share:.1%} (95% CI {row.low * 100:.1f} to {row.high * 100:.1f})"
        for row in rows
    )
    whose, count = _WHOSE[first.label_origin], f"{fewest:,} to " * (fewest < most) + f"{most:,}"
    if fewest == first.texts:
        return f"All {first.texts:,} texts were {whose}. The shares are: {figures}."
    return (
        f"A random sample of {count} of the {first.texts:,} texts was {whose}, and combined with the "
        f"scores of {first.detector} by prediction-powered inference (Angelopoulos et al., 2023). "
        f"The estimated shares are: {figures}."
    )
