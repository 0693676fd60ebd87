"""Choosing a run's breakdowns and their tests: as the request names them, or else as before."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache, partial
from typing import Any

import numpy as np

from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from ..core.options import option
from ..core.requests import DateOrder
from ..core.wording import format_list
from ..corpora.attribute_cells import read_weights
from ..corpora.attributes import CROSSED_WITH, BreakdownAttribute
from ..corpora.breakdowns import Breakdown, build_breakdown, build_breakdowns
from ..corpora.queries.versions import CorpusVersion
from ..workspace.progress import log
from .controls import Control, controls_for, load_control
from .events import check_within_series, default_series, parse_events
from .hypotheses import Hypothesis, parse_hypotheses
from .queries import earlier_breakdowns, outdated_weights
from .request import MeasureRequest

_ControlLoader = Callable[[str, DateOrder | None], Control]


@dataclass
class BreakdownPlan:
    """What a run measures beside the whole corpus, and what later runs are no longer to refresh."""

    breakdowns: list[Breakdown]
    forgotten: list[BreakdownAttribute] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user is told about it."""
    events: dict[BreakdownAttribute, list[date]] = field(default_factory=dict)
    hypotheses: dict[BreakdownAttribute, list[Hypothesis]] = field(default_factory=dict)
    controls: dict[BreakdownAttribute, list[Control]] = field(default_factory=dict)
    date_orders: dict[BreakdownAttribute, DateOrder | None] = field(default_factory=dict)
    """The order of day and month that each breakdown's controls were read with."""
    weight: str | None = None
    """The attribute that weights the texts."""
    text_weights: np.ndarray | None = None

    @property
    def has_hypotheses(self) -> bool:
        """Whether the run has any hypothesis, so that its other tests are exploratory."""
        return any(self.hypotheses.values())

    def events_of(self, breakdown: Breakdown) -> list[date]:
        """Return the days at which a breakdown is tested for a change, in order."""
        return self.events.get(breakdown.by, []) if breakdown.by else []

    def hypotheses_of(self, breakdown: Breakdown) -> list[Hypothesis]:
        """Return the hypotheses about a breakdown."""
        return self.hypotheses.get(breakdown.by, []) if breakdown.by else []

    def controls_of(self, breakdown: Breakdown) -> list[Control]:
        """Return what a breakdown's tests are adjusted for."""
        return self.controls.get(breakdown.by, []) if breakdown.by else []

    def refresh_options(self, breakdown: Breakdown) -> dict[str, Any]:
        """Return what to store with a breakdown, so that a later run can repeat it."""
        return {
            "dates": breakdown.date_order or (breakdown.by and self.date_orders.get(breakdown.by)),
            "controls": [control.name for control in self.controls_of(breakdown)],
            "events": [day.isoformat() for day in self.events_of(breakdown)],
            "hypotheses": self.hypotheses_of(breakdown),
        }

    def set_controls(
        self, breakdown: Breakdown, controls: list[Control], order: DateOrder | None
    ) -> None:
        """Give a breakdown those of these controls that are not its own attribute."""
        assert breakdown.by
        self.controls[breakdown.by] = controls_for(breakdown, controls)
        self.date_orders[breakdown.by] = order if controls else None

    def add_refreshed(self, breakdown: Breakdown, options: dict[str, Any]) -> None:
        """Add an earlier breakdown, with the events and hypotheses that were stored with it."""
        assert breakdown.by
        self.breakdowns.append(breakdown)
        self.events[breakdown.by] = list(map(date.fromisoformat, options.get("events", [])))
        self.hypotheses[breakdown.by] = [
            Hypothesis(*each) for each in options.get("hypotheses", [])
        ]


def plan_breakdowns(request: MeasureRequest, version: CorpusVersion) -> BreakdownPlan:
    """Build the breakdowns that a request names or, if it names none, those to refresh."""
    plan = BreakdownPlan(build_breakdowns(version, request.by, request.dates))
    if request.weight:
        plan.weight, plan.text_weights = read_weights(version, request.weight)
    earlier = earlier_breakdowns(version.corpus, plan.weight)
    control_of = cache(partial(load_control, version))
    known = [*earlier, *(breakdown.by for breakdown in plan.breakdowns if breakdown.by)]
    plan.forgotten = [_find(name, known, version.corpus) for name in request.forget]
    if plan.forgotten:
        plan.notes.append(f"No longer refreshed: {format_list(list(map(str, plan.forgotten)))}.")
    if request.refresh and not request.by:
        _add_earlier_breakdowns(plan, earlier, request, version, control_of)
    _add_events(plan, request, version)
    if request.control:
        _add_controls(plan, request, control_of)
    if request.hypothesis:
        events = {each.by: plan.events_of(each) for each in plan.breakdowns if each.by}
        plan.hypotheses = parse_hypotheses(request.hypothesis, version, events)
    plan.notes += _describe_dropped(plan, earlier)
    plan.notes += [
        f"The shares weighted by {weight} are outdated. To refresh them, add {option('weight', weight)}."
        if weight
        else f"The unweighted shares are outdated. To refresh them, leave out {option('weight')}."
        for weight in outdated_weights(version)
        if weight != plan.weight
    ]
    return plan


def _add_controls(plan: BreakdownPlan, request: MeasureRequest, control_of: _ControlLoader) -> None:
    """Give the request's controls to every breakdown, in place of any that it had before."""
    controls = [control_of(name, request.dates) for name in request.control]
    for breakdown in plan.breakdowns:
        plan.set_controls(breakdown, controls, request.dates)
    used = {control.name for each in plan.controls.values() for control in each}
    for control in controls:
        if control.name not in used:
            raise UserError(
                f"The control {control.name} needs groups of another attribute to compare. "
                f"Add {option('by', 'ATTRIBUTE')}."
            )


def _describe_dropped(
    plan: BreakdownPlan, earlier: dict[BreakdownAttribute, dict[str, Any] | None]
) -> Iterator[str]:
    """Name the events, hypotheses and controls that the run's breakdowns had last time, and now lack."""
    dropped = []
    for breakdown in plan.breakdowns:
        assert breakdown.by
        kept = _as_options(breakdown.by, plan.refresh_options(breakdown))
        before = _as_options(breakdown.by, earlier.get(breakdown.by) or {})
        dropped += [option(name, value) for name, value in before if (name, value) not in kept]
    if dropped:
        names = format_list(list(dict.fromkeys(dropped)))
        yield f"This run replaces results that were measured with {names}. To keep those, give them again."


def _as_options(by: BreakdownAttribute, stored: dict[str, Any]) -> list[tuple[str, str]]:
    """Return the name and value of the option for each event, hypothesis and control of a breakdown."""
    return [
        *(
            ("event", f"{by.attribute.rpartition(CROSSED_WITH)[2]}={day}")
            for day in stored.get("events", [])
        ),
        *(("hypothesis", Hypothesis(*each).as_option(by)) for each in stored.get("hypotheses", [])),
        *(("control", name) for name in stored.get("controls", [])),
    ]


def earlier_options(
    earlier: dict[BreakdownAttribute, dict[str, Any] | None],
) -> dict[str, list[str]]:
    """Return the options `event`, `hypothesis` and `control` that repeat what a refresh keeps."""
    values: dict[str, list[str]] = {"event": [], "hypothesis": [], "control": []}
    for by, stored in earlier.items():
        for name, value in _as_options(by, stored or {}):
            values[name].append(value)
    return {name: list(dict.fromkeys(each)) for name, each in values.items()}


def _add_events(plan: BreakdownPlan, request: MeasureRequest, version: CorpusVersion) -> None:
    """Give the request's events to each series of their attribute, and add one if there is none."""
    for attribute, days in parse_events(request.event, version).items():
        series = [
            each
            for each in plan.breakdowns
            if each.by and each.by.period and each.columns[-1] == attribute
        ]
        if not series:
            series = [default_series(version, attribute, days, request.dates)]
            plan.breakdowns += series
        for breakdown in series:
            assert breakdown.by
            check_within_series(breakdown, days)
            plan.events[breakdown.by] = days


def _add_earlier_breakdowns(
    plan: BreakdownPlan,
    earlier: dict[BreakdownAttribute, dict[str, Any] | None],
    request: MeasureRequest,
    version: CorpusVersion,
    control_of: _ControlLoader,
) -> None:
    """Add the breakdowns to refresh.

    One that this version does not allow is left out with a warning. Later runs try it again, since
    the cause may be one faulty file.
    """
    for by, options in earlier.items():
        if options is None or by in plan.forgotten:
            continue
        try:
            order = request.dates or options.get("dates")
            breakdown = build_breakdown(version, by, order)
            names = [] if request.control else options.get("controls", [])
            plan.set_controls(breakdown, [control_of(name, order) for name in names], order)
            plan.add_refreshed(breakdown, options)
        except UserError as error:
            warning = (
                f"The shares by {by} were not refreshed. {error}\n"
                f"To stop trying, add {option('forget', str(by))}."
            )
            log.warning("%s", warning)
            plan.notes.append(warning)
    if plan.breakdowns:
        names = format_list([str(breakdown.by) for breakdown in plan.breakdowns])
        plan.notes.append(
            f"Refreshed the breakdowns that were measured before: {names}. "
            f"To measure only the whole corpus, add {option('refresh', False)}."
        )


def _find(name: str, known: list[BreakdownAttribute], corpus: str) -> BreakdownAttribute:
    """Match a breakdown's name exactly, and then ignoring case and accents."""
    by_name = {normalize_name(str(by)): by for by in known} | {str(by): by for by in known}
    match = by_name.get(name) or by_name.get(normalize_name(name))
    if not match:
        choices = suggest_choices(name, list(dict.fromkeys(map(str, known))))
        raise UserError(f"{corpus} was never measured by '{name}'. {choices}")
    return match
