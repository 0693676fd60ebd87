"""Sentences and numbers in the reader's language.

Each entry in `words/` is a pair of format strings: English, then Portuguese.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, Literal, get_args

import yaml

from ..core.labels import PORTUGUESE

ReportLanguage = Literal["en", "pt"]
"""In the order of the format strings of an entry."""
_MAX_LISTED = 30
_DECIMAL_COMMA = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Estimate:
    """A value with its interval. The ends are None where there is too little data for one."""

    value: float
    low: float | None
    high: float | None

    @staticmethod
    def of(row: dict[str, Any], name: str) -> "Estimate | None":
        """Read a row's column `name`, with `NAME_low` and `NAME_high` or else `low` and `high`."""
        if row[name] is None:
            return None
        low = row.get(f"{name}_low", row.get("low"))
        high = row.get(f"{name}_high", row.get("high"))
        return Estimate(row[name], low, high)

    def times(self, factor: float) -> "Estimate":
        """Return the estimate scaled by a factor. A negative one swaps the ends."""
        low = None if self.low is None else self.low * factor
        high = None if self.high is None else self.high * factor
        if factor > 0:
            return Estimate(self.value * factor, low, high)
        return Estimate(self.value * factor, high, low)


class Unknown:
    """A table cell that reads "unknown" on the page, and is empty in a CSV file."""


@cache
def entries() -> dict[str, list[str]]:
    """Return every entry in `words/`, by its key."""
    merged = {}
    for path in sorted(Path(__file__).with_name("words").glob("*.yaml")):
        merged |= yaml.safe_load(path.read_text("utf-8"))
    return merged


class Words(Formatter):
    """Looks up and formats the entries of `words/` in one language. An instance is called `say`.

    Beyond Python's format specs, `{n:text|texts}` is a count with its noun, `{x:p}` a p-value,
    `{x:speed}` a rate and `{x:points}` an effect of any size. A list is joined with "and".
    """

    def __init__(self, language: ReportLanguage) -> None:
        self.language = language
        self.has_decimal_comma = language == "pt"
        self._index = get_args(ReportLanguage).index(language)

    def __call__(self, key: str, /, **values: Any) -> str:
        """Return the entry with this key, with its fields filled in."""
        return self.vformat(entries()[key][self._index], (), values)

    def name(self, kind: str, code: str) -> str:
        """Translate a stored code, such as a status or a metric. One without an entry is kept."""
        key = f"{kind}.{code}"
        return self(key) if self.has_entry(key) else code

    def has_entry(self, key: str) -> bool:
        """Return whether `words/` defines this key."""
        return key in entries()

    def emotion(self, name: str) -> str:
        """Translate an emotion's name. One without a translation is kept."""
        return PORTUGUESE.get(name, name) if self.language == "pt" else name

    def emotions(self, names: Sequence[str]) -> list[str]:
        """Translate several emotions' names."""
        return list(map(self.emotion, names))

    def format_field(self, value: Any, format_spec: str) -> str:
        """Format one value of a sentence or of a table's cell. None becomes a dash."""
        if value is None:
            return "–"
        if isinstance(value, Unknown):
            return self("unknown")
        if isinstance(value, Estimate):
            if format_spec == "points":
                format_spec = _points_spec(value)
            return self(
                "estimate.alone" if value.low is None else "estimate",
                value=self.format_field(value.value, format_spec),
                low=self.format_field(value.low, format_spec),
                high=self.format_field(value.high, format_spec),
            )
        if isinstance(value, list):
            return self._format_list(value)
        if isinstance(value, date):
            return value.strftime(self("day.format"))
        if isinstance(value, bool):
            return self("yes" if value else "no")
        if isinstance(value, int | float):
            return self._format_number(value, format_spec)
        return str(value)

    def _format_number(self, value: float, spec: str = "") -> str:
        if "|" in spec:
            singular, plural = spec.split("|")
            return f"{self._format_number(value)} {singular if value == 1 else plural}"
        if spec == "p":
            return self._format_p_value(value)
        if spec == "speed":
            spec = _speed_spec(value)
        # The option "z" turns a negative zero into a zero.
        spec = f"z{spec or '.3f'}" if isinstance(value, float) else spec or ","
        text = format(value, spec)
        return text.translate(_DECIMAL_COMMA) if self.has_decimal_comma else text

    def _format_p_value(self, value: float) -> str:
        if value < 0.001:
            return f"p < {self._format_number(0.001)}"
        # Near 0.05, a fourth digit shows on which side of it the value lies.
        spec = ".4f" if round(value, 3) == 0.05 else ".3f"
        return f"p = {self._format_number(value, spec)}"

    def _format_list(self, names: list[str]) -> str:
        if len(names) > _MAX_LISTED:
            names = [*names[:_MAX_LISTED], self("more", count=len(names) - _MAX_LISTED)]
        *first, last = names or ["–"]
        return self("and", first=", ".join(first), last=last) if first else last


def _points_spec(effect: Estimate) -> str:
    """Choose enough decimals to show two digits of the effect or of its larger bound."""
    size = max(abs(figure or 0) for figure in (effect.value, effect.low, effect.high))
    return f".{max(1, 1 - math.floor(math.log10(size or 1)))}f"


def _speed_spec(value: float) -> str:
    """Choose a format without a thousands mark, which many readers would take for a decimal one."""
    if value >= 100:
        return ".0f"
    return ".1f" if value >= 1 else ".2g"
