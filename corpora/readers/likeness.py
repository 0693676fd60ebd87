"""Whether a cell looks like another of its column. It tells rows from names and from prose."""

import re
from functools import lru_cache
from typing import Any, Literal

from ...core.labels import KNOWN, emotion_name
from .rows import cell_text

Kind = Literal["number", "emotion"] | None
_LONGEST_VALUE = 80


def kind_of(cell: Any) -> Kind:
    text = cell_text(cell) or ""
    return _kind(text) if len(text) <= _LONGEST_VALUE else None


@lru_cache(maxsize=10_000)
def _kind(text: str) -> Kind:
    if re.fullmatch(r"-?\d+([.,]\d+)*", text):
        return "number"
    names = re.split(r"[,;|#] *", text)
    return "emotion" if all(n == n.strip() and emotion_name(n) in KNOWN for n in names) else None


def most(truths: list[bool]) -> bool:
    return sum(truths) > len(truths) / 2
