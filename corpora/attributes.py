"""The attributes that texts can be grouped by."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from ..core.errors import UserError, suggest_choices
from ..core.labels import normalize_name
from .nested import holder_of

Period = Literal["day", "week", "month", "year"]
MAX_GROUPS = 2000
NO_VALUE = "(none)"


@dataclass(frozen=True)
class By:
    """An attribute or a dotted path into one to group texts by, and the period if it holds dates."""

    attribute: str
    period: Period | None = None

    def __str__(self) -> str:
        return f"{self.attribute}:{self.period}" if self.period else self.attribute

    @staticmethod
    def among(given: str, attributes: Sequence[str], corpus: str) -> "By":
        known = {normalize_name(name): name for name in attributes} | {
            name: name for name in attributes
        }

        def find(name: str) -> str | None:
            is_path = holder_of(name, attributes) and ":" not in name
            return known.get(name) or known.get(normalize_name(name)) or (name if is_path else None)

        if found := find(given):
            return By(found)
        name, _, ending = given.rpartition(":")
        if not (found := find(name)):
            wanted = name or given
            raise UserError(
                f"{corpus} has no attribute '{wanted}'. {suggest_choices(wanted, attributes)}"
            )
        for period in get_args(Period):
            if period == normalize_name(ending):
                return By(found, period)
        raise UserError(f"'{ending}' is not a period. {suggest_choices(ending, get_args(Period))}")
