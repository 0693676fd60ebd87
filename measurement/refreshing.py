"""Choosing a run's breakdowns: those that the request names, or else those measured before."""

from dataclasses import dataclass, field

from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from ..core.options import option
from ..core.wording import format_list
from ..corpora.attributes import BreakdownAttribute
from ..corpora.breakdowns import Breakdown, build_breakdowns, rebuild_breakdown
from ..corpora.queries.versions import CorpusVersion
from ..workspace.progress import log
from .queries import earlier_breakdowns
from .request import MeasureRequest


@dataclass
class BreakdownPlan:
    """What a run measures beside the whole corpus, and what later runs are no longer to refresh."""

    breakdowns: list[Breakdown]
    forgotten: list[BreakdownAttribute] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user is told about it."""


def plan_breakdowns(request: MeasureRequest, version: CorpusVersion) -> BreakdownPlan:
    """Build the breakdowns that a request names or, if it names none, those to refresh.

    An earlier breakdown that this version does not allow is left out with a warning. Later runs try
    it again, since the cause may be one faulty file.
    """
    earlier = earlier_breakdowns(version.corpus)
    plan = BreakdownPlan(build_breakdowns(version, request.by, request.dates))
    known = [*earlier, *(breakdown.by for breakdown in plan.breakdowns if breakdown.by)]
    plan.forgotten = [_find(name, known, version.corpus) for name in request.forget]
    if plan.forgotten:
        plan.notes.append(f"No longer refreshed: {format_list(list(map(str, plan.forgotten)))}.")
    if request.by or not request.refresh:
        return plan

    for by, options in earlier.items():
        if options is None or by in plan.forgotten:
            continue
        try:
            order = request.dates or options.get("dates")
            plan.breakdowns.append(rebuild_breakdown(version, by, order))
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
    return plan


def _find(name: str, known: list[BreakdownAttribute], corpus: str) -> BreakdownAttribute:
    """Match a breakdown's name exactly, and then ignoring case and accents."""
    by_name = {normalize_name(str(by)): by for by in known} | {str(by): by for by in known}
    match = by_name.get(name) or by_name.get(normalize_name(name))
    if not match:
        choices = suggest_choices(name, list(dict.fromkeys(map(str, known))))
        raise UserError(f"{corpus} was never measured by '{name}'. {choices}")
    return match
