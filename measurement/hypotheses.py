"""The option `hypothesis`: the tests that are a study's question. All others are exploratory."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

import polars as pl

from ..core.errors import UserError, suggest_choices
from ..core.labels import emotion_name
from ..core.options import option
from ..corpora.attributes import BreakdownAttribute
from ..corpora.queries.attributes import attribute_names
from ..corpora.queries.versions import CorpusVersion

_KINDS_OF_TEST = {
    "differences": ["omnibus", "pair"],
    "trend": ["trend"],
    "event": ["level change", "slope change"],
}
"""The values of the stored column `kind` that each comparison stands for."""
_WITH_COMPARISON = re.compile(rf"({'|'.join(_KINDS_OF_TEST)})\s*\((.*)\)", re.IGNORECASE)


class Hypothesis(NamedTuple):
    """A question about one breakdown."""

    emotion: str
    comparison: str | None
    """A key of `_KINDS_OF_TEST`, or None for all of them."""

    def as_option(self, by: BreakdownAttribute) -> str:
        """Return it as a user would write it about this breakdown."""
        return (
            f"{self.emotion}~{self.comparison}({by})" if self.comparison else f"{self.emotion}~{by}"
        )


def parse_hypotheses(
    given: Sequence[str],
    version: CorpusVersion,
    events: Mapping[BreakdownAttribute, Sequence[date]],
) -> dict[BreakdownAttribute, list[Hypothesis]]:
    """Parse hypotheses such as `anger`, `anger~stance` and `anger~trend(date:month)`.

    Args:
        given: The hypotheses, as the user wrote them.
        version: The corpus version that is measured.
        events: Each breakdown of the run, with its events.

    Returns:
        The hypotheses about each of those breakdowns.
    """
    hypotheses: dict[BreakdownAttribute, list[Hypothesis]] = {by: [] for by in events}
    for text in given:
        name, _, term = (part.strip() for part in text.partition("~"))
        emotion = emotion_name(name)
        if emotion not in version.emotions:
            raise UserError(
                f"The hypothesis '{text}' must start with an emotion that {version.corpus} has "
                f"labels for, as in anger~stance. {suggest_choices(emotion, version.emotions)}"
            )
        match = _WITH_COMPARISON.fullmatch(term)
        comparison, term = (match[1].lower(), match[2].strip()) if match else (None, term)
        for by in _breakdowns_asked_about(text, term, comparison, version, events):
            hypotheses[by].append(Hypothesis(emotion, comparison))
    return hypotheses


def _breakdowns_asked_about(
    text: str,
    term: str,
    comparison: str | None,
    version: CorpusVersion,
    events: Mapping[BreakdownAttribute, Sequence[date]],
) -> list[BreakdownAttribute]:
    """Return the breakdowns that a hypothesis is about, and refuse one that the run cannot test."""
    breakdowns = list(events)
    misspelt = re.fullmatch(r"(\w+)\(.*\)", term)
    if misspelt and term not in attribute_names(version):
        choices = suggest_choices(misspelt[1], list(_KINDS_OF_TEST))
        raise UserError(f"'{misspelt[1]}' is not a comparison. {choices}")
    if term:
        named = BreakdownAttribute.parse(term, attribute_names(version), version.corpus)
        breakdowns = [by for by in events if _stands_for(named, by)]
        crossed = [by for by in events if _stands_for(named, _inner(by, version))]
        if crossed and not breakdowns:
            raise UserError(f"In the hypothesis '{text}', write {crossed[0]} in place of {term}.")
    if not breakdowns:
        fix = option("by", term or "ATTRIBUTE")
        raise UserError(f"The hypothesis '{text}' needs groups to compare. Add {fix}.")
    if comparison == "trend":
        breakdowns = [by for by in breakdowns if by.period]
    if comparison == "event":
        breakdowns = [by for by in breakdowns if events[by]]
    if not breakdowns:
        fix = option("event", "ATTRIBUTE=DAY") if comparison == "event" else "dates, with a period"
        raise UserError(f"The hypothesis '{text}' needs {fix}.")
    return breakdowns


def _stands_for(named: BreakdownAttribute, by: BreakdownAttribute) -> bool:
    """Return whether it names this breakdown. Without a period, it names each of its series."""
    return named in (by, BreakdownAttribute(by.attribute))


def _inner(by: BreakdownAttribute, version: CorpusVersion) -> BreakdownAttribute:
    parts = by.crossed_parts(attribute_names(version))
    return parts[1] if parts else by


def is_tested_by(hypotheses: Sequence[Hypothesis]) -> pl.Expr:
    """Return whether a row of a breakdown's tests belongs to one of these hypotheses."""
    matches = [
        (pl.col("emotion") == emotion)
        & (pl.col("kind").is_in(_KINDS_OF_TEST[comparison]) if comparison else pl.lit(True))
        for emotion, comparison in hypotheses
    ]
    return pl.any_horizontal(pl.lit(False), *matches)
