"""Naming an attribute to group texts by, such as `topic` or `date:month`."""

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


@dataclass(frozen=True)
class BreakdownAttribute:
    """What to group texts by: an attribute or a dotted path into one, and a period for dates."""

    attribute: str
    period: Period | None = None

    def __str__(self) -> str:
        return f"{self.attribute}:{self.period}" if self.period else self.attribute

    @staticmethod
    def parse(given: str, attributes: Sequence[str], corpus: str) -> "BreakdownAttribute":
        """Parse `attribute` or `attribute:period`, and check it against a corpus's attributes."""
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
        raise UserError(f"'{suffix}' is not a period. {suggest_choices(suffix, get_args(Period))}")


def _find_attribute(name: str, attributes: Sequence[str]) -> str | None:
    """Match a name exactly, then ignoring case and accents, then as a path into an attribute."""
    known = {normalize_name(attribute): attribute for attribute in attributes}
    known |= {attribute: attribute for attribute in attributes}
    match = known.get(name) or known.get(normalize_name(name))
    if match:
        return match
    is_path = split_at_column(name, attributes) and ":" not in name
    return name if is_path else None
