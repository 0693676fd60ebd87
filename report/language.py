"""Sentences and numbers in the reader's language. Each entry in `words/` is English, then Portuguese."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any, get_args

import yaml

from ..core.labels import PORTUGUESE
from .checksums import ReportLanguage

_MOST_LISTED = 30
_DECIMAL_COMMA = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Estimate:
    """The ends are None where there is too little for an interval."""

    value: float
    low: float | None
    high: float | None

    @staticmethod
    def of(row: dict[str, Any], name: str) -> "Estimate | None":
        ends = (row.get(f"{name}_{end}", row.get(end)) for end in ("low", "high"))
        return None if row[name] is None else Estimate(row[name], *ends)

    def times(self, factor: float) -> "Estimate":
        ends = (None if end is None else end * factor for end in (self.low, self.high))
        return Estimate(self.value * factor, *list(ends)[:: 1 if factor > 0 else -1])


class Unknown:
    """A word on the page, and an empty cell among a spreadsheet's numbers."""


@cache
def entries() -> dict[str, list[str]]:
    files = sorted(Path(__file__).with_name("words").glob("*.yaml"))
    return {k: v for path in files for k, v in yaml.safe_load(path.read_text("utf-8")).items()}


class Words(Formatter):
    """Beyond Python's formats: `{n:text|texts}` is a count with its noun, `{x:p}` a p-value, `{x:speed}`
    a rate, and a list is joined with 'and'.
    """

    def __init__(self, language: ReportLanguage) -> None:
        self.language, self.place = language, get_args(ReportLanguage).index(language)
        self.has_decimal_comma = language == "pt"

    def __call__(self, key: str, /, **values: Any) -> str:
        return self.vformat(entries()[key][self.place], (), values)

    def name(self, kind: str, code: str) -> str:
        """Of a status, a metric or the like. One without an entry stays as it is."""
        return self(key) if self.knows(key := f"{kind}.{code}") else code

    def knows(self, key: str) -> bool:
        return key in entries()

    def emotion(self, name: str) -> str:
        return PORTUGUESE.get(name, name) if self.language == "pt" else name

    def emotions(self, names: Sequence[str]) -> list[str]:
        return list(map(self.emotion, names))

    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return "–"
        if isinstance(value, Unknown):
            return self("unknown")
        if isinstance(value, Estimate):
            key = "estimate.alone" if value.low is None else "estimate"
            return self(
                key, **{k: self.format_field(v, format_spec) for k, v in vars(value).items()}
            )
        if isinstance(value, list):
            return self._listed(value)
        if isinstance(value, date):
            return value.strftime(self("day.format"))
        if isinstance(value, bool):
            return self("yes" if value else "no")
        return self._number(value, format_spec) if isinstance(value, int | float) else str(value)

    def _number(self, value: float, spec: str) -> str:
        if "|" in spec:
            return f"{self._number(value, '')} {spec.split('|')[value != 1]}"
        if spec == "p":
            digits = 4 if round(value, 3) == 0.05 else 3  # So that it shows on which side it lies.
            return (
                f"p < {self._number(0.001, '')}"
                if value < 0.001
                else f"p = {self._number(value, f'.{digits}f')}"
            )
        if (
            spec == "speed"
        ):  # Without a thousands mark, which half of the readers take for a decimal one.
            spec = ".0f" if value >= 100 else ".1f" if value >= 1 else ".2g"
        text = format(value, f"z{spec or '.3f'}" if isinstance(value, float) else spec or ",")
        return text.translate(_DECIMAL_COMMA) if self.has_decimal_comma else text

    def _listed(self, names: list[str]) -> str:
        if len(names) > _MOST_LISTED:
            names = [*names[:_MOST_LISTED], self("more", count=len(names) - _MOST_LISTED)]
        *first, last = names or ["–"]
        return self("and", first=", ".join(first), last=last) if first else last
