"""Choosing a run's breakdowns and their tests: as the request names them, or else as before."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from ..core.options import option
from ..core.wording import format_list
from ..corpora.attributes import BreakdownAttribute
from ..corpora.breakdowns import Breakdown, build_breakdowns, rebuild_breakdown
from ..corpora.queries.versions import CorpusVersion
from ..workspace.progress import log
from .events import check_within_series, default_series, parse_events
from .hypotheses import Hypothesis, parse_hypotheses
from .queries import earlier_breakdowns
from .request import MeasureRequest


@dataclass
class BreakdownPlan:
    """What a run measures beside the whole corpus, and what later runs are no longer to refresh."""

    breakdowns: list[Breakdown]
    forgotten: list[BreakdownAttribute] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user is told about it."""
    events: dict[BreakdownAttribute, list[date]] = field(default_factory=dict)
    hypotheses: dict[BreakdownAttribute, list[Hypothesis]] = field(default_factory=dict)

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

    def refresh_options(self, breakdown: Breakdown) -> dict[str, Any]:
        """Return what to store with a breakdown, so that a later run can repeat it."""
        return {
            "dates": breakdown.date_order,
            "events": [day.isoformat() for day in self.events_of(breakdown)],
            "hypotheses": self.hypotheses_of(breakdown),
        }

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
    earlier = earlier_breakdowns(version.corpus)
    plan = BreakdownPlan(build_breakdowns(version, request.by, request.dates))
    known = [*earlier, *(breakdown.by for breakdown in plan.breakdowns if breakdown.by)]
    plan.forgotten = [_find(name, known, version.corpus) for name in request.forget]
    if plan.forgotten:
        plan.notes.append(f"No longer refreshed: {format_list(list(map(str, plan.forgotten)))}.")
    if request.refresh and not request.by:
        _add_earlier_breakdowns(plan, earlier, request, version)
    _add_events(plan, request, version)
    if request.hypothesis:
        events = {each.by: plan.events_of(each) for each in plan.breakdowns if each.by}
        plan.hypotheses = parse_hypotheses(request.hypothesis, version, events)
    plan.notes += _describe_dropped(plan, earlier)
    return plan


def _describe_dropped(
    plan: BreakdownPlan, earlier: dict[BreakdownAttribute, dict[str, Any] | None]
) -> Iterator[str]:
    """Name the events and hypotheses that the run's breakdowns had last time, and now lack."""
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
    """Return the name and value of the option for each event and hypothesis of a breakdown."""
    return [
        *(("event", f"{by.attribute}={day}") for day in stored.get("events", [])),
        *(("hypothesis", Hypothesis(*each).as_option(by)) for each in stored.get("hypotheses", [])),
    ]


def earlier_events_and_hypotheses(
    earlier: dict[BreakdownAttribute, dict[str, Any] | None],
) -> tuple[list[str], list[str]]:
    """Return the options `event` and `hypothesis` that would repeat what a refresh keeps."""
    values: dict[str, list[str]] = {"event": [], "hypothesis": []}
    for by, stored in earlier.items():
        for name, value in _as_options(by, stored or {}):
            values[name].append(value)
    return list(dict.fromkeys(values["event"])), values["hypothesis"]


def _add_events(plan: BreakdownPlan, request: MeasureRequest, version: CorpusVersion) -> None:
    """Give the request's events to each series of their attribute, and add one if there is none."""
    for attribute, days in parse_events(request.event, version).items():
        series = [
            each
            for each in plan.breakdowns
            if each.by and each.by.period and each.by.attribute == attribute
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
            plan.add_refreshed(rebuild_breakdown(version, by, order), options)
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
