"""A measurement in tables and sentences, for the terminal and the Prefect UI."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..core.measuring import By, DateOrder, Measured
from ..core.wording import listed
from ..db import shares
from ..scoring.differences import LEVEL
from .breakdowns import Breakdown
from .evidence import Support

_MOST_ROWS, _MOST_SENTENCES, _LABELS_FOR_A_GROUP, _LEAST_LABELS = 200, 12, 30, 200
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


def caveats(
    support: Support, breakdowns: Sequence[Breakdown], ids: Sequence[int], dates: DateOrder | None
) -> list[str]:
    """What lacks support or widens the intervals, and how to mend it."""
    version, notes = support.population.version, []
    corpus, measurements = shlex.quote(version.corpus), list(map(shares.shares_of, ids))
    lacking = {(r.attribute, r.value) for rows in measurements for r in rows if r.share is None}
    if lacking:
        emotions = sorted({r.emotion for rows in measurements for r in rows if r.share is None})
        groups = sorted(value or "the whole corpus" for _, value in lacking)
        some = f" for {listed(emotions)}" * (len(emotions) < len(measurements[0]))
        notes.append(
            f"No random sample supports a share{some} in: {listed(groups)}. "
            "There, the count is uncorrected, and may be far off."
        )
    elif unreached := max(r.unreached for rows in measurements for r in rows):
        notes.append(
            f"Up to {unreached:.1%} of a group's texts are outside every labelled sample. "
            "The intervals allow for any labels that those may have."
        )
    if lacking or notes:
        waiting = [d for d in support.random_draws if (d.texts["answered"].list.len() == 0).any()]
        for draw in waiting[-1:]:
            command = f"affectbench add-labels {shlex.quote(draw.sheet)} --corpus {corpus}"
            notes.append(f"A sheet is not back in full. Fill it, then: `{command}`")
        options = [f"--by {shlex.quote(str(each.by))}" for each in breakdowns if each.by][:1]
        options += [f"--dates {dates}"] * bool(dates and options)
        size = max(_LEAST_LABELS, min(_LABELS_FOR_A_GROUP * len(lacking), 1000), len(lacking))
        command = " ".join([f"affectbench sample {corpus} --size {size}", *options])
        notes.append(
            f"To draw {'more ' * bool(waiting)}texts to label: `{command} --output sheet.xlsx`"
        )
    if lacking and not support.random_labels and support.has_undrawn_labels():
        notes.append("If the labels that it came with are a random sample, add --random-labels.")
    if support.sorted_sheets:
        notes.append(
            f"The rows that are done in {listed(sorted(support.sorted_sheets))} are no random part "
            "of it, as after sorting. Until the rest is back, the intervals allow for any labels there."
        )
    if support.has_learned:
        notes.append(
            f"{support.evaluation.detector} learned from some of the sampled labels, so the labels "
            "stand alone in the groups that have those."
        )
    return notes
