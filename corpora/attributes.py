"""Naming an attribute to group texts by, such as `topic`, `date:month` or `topic*date:month`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from .dotted_paths import split_at_column

Period = Literal["day", "week", "month", "quarter", "year"]
MAX_GROUPS = 2000
NO_VALUE = "(none)"
"""The name of the group of texts that lack the attribute."""
AS_CATEGORIES = ":category"
"""After an attribute's name, it makes each distinct number a group."""
AS_LOGARITHM = ":log"
"""After the name of a control, it takes the logarithm of its numbers."""
CROSSED_WITH = "*"
CROSSED_NAME = "{} × {}"
"""The name of a crossed group, from those of its outer and its inner group."""


@dataclass(frozen=True)
class BreakdownAttribute:
    """What to group texts by: an attribute or a dotted path into one, and a period for dates.

    The warehouse stores these two fields. So `attribute` also holds any `:category`, and for crossed
    groups all but the last period: `topic*date:month` has the attribute `topic*date`.
    """

    attribute: str
    period: Period | None = None

    def __str__(self) -> str:
        return f"{self.attribute}:{self.period}" if self.period else self.attribute

    @staticmethod
    def parse(given: str, attributes: Sequence[str], corpus: str) -> "BreakdownAttribute":
        """Parse a grouping as the user wrote it, and check it against a corpus's attributes."""
        if _is_crossed(given, attributes):
            outer, inner = (
                BreakdownAttribute.parse(part.strip(), attributes, corpus)
                for part in given.split(CROSSED_WITH, 1)
            )
            if _is_crossed(str(inner), attributes) or outer == inner:
                raise UserError(f"'{given}' must cross two different attributes, and no more.")
            return BreakdownAttribute(f"{outer}{CROSSED_WITH}{inner.attribute}", inner.period)
        # An attribute's own name may hold a colon.
        attribute = _find_attribute(given, attributes)
        if attribute:
            return BreakdownAttribute(attribute)
        name, _, suffix = given.rpartition(":")
        attribute = _find_attribute(name, attributes)
        if not attribute:
            wanted = name or given
            raise UserError(
                f"{corpus} has no attribute '{wanted}'. {suggest_choices(wanted, attributes)}"
            )
        for period in get_args(Period):
            if period == normalize_name(suffix):
                return BreakdownAttribute(attribute, period)
        if f":{normalize_name(suffix)}" == AS_CATEGORIES:
            return BreakdownAttribute(attribute + AS_CATEGORIES)
        if f":{normalize_name(suffix)}" == AS_LOGARITHM:
            raise UserError(f"{AS_LOGARITHM} is only for a control. Write {attribute} alone.")
        raise UserError(f"'{suffix}' is not a period. {suggest_choices(suffix, get_args(Period))}")

    def crossed_parts(self, attributes: Sequence[str]) -> tuple[str, "BreakdownAttribute"] | None:
        """Return the outer grouping as written and the inner one, or None unless it crosses two."""
        if not _is_crossed(self.attribute, attributes):
            return None
        outer, inner = self.attribute.split(CROSSED_WITH, 1)
        return outer, BreakdownAttribute(inner, self.period)


def _is_crossed(given: str, attributes: Sequence[str]) -> bool:
    """Return whether a grouping has an asterisk that is not part of an attribute's own name."""
    own_names = {name.casefold() for name in attributes}
    readings = {
        name.casefold() for name in (given, given.rpartition(":")[0]) if CROSSED_WITH in name
    }
    return CROSSED_WITH in given and not readings & own_names


def _find_attribute(name: str, attributes: Sequence[str]) -> str | None:
    """Match a name exactly, then ignoring case and accents, then as a path into an attribute."""
    known = {normalize_name(attribute): attribute for attribute in attributes}
    known |= {attribute: attribute for attribute in attributes}
    match = known.get(name) or known.get(normalize_name(name))
    if match:
        return match
    is_path = split_at_column(name, attributes) and ":" not in name
    return name if is_path else None
