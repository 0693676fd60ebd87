"""Guessing whether a cell holds a number or emotions, to tell data from headers and from prose."""

import re
from functools import lru_cache
from typing import Any, Literal

from ...core.labels import KNOWN_EMOTIONS, emotion_name
from .rows import cell_text

CellType = Literal["number", "emotion"] | None
_MAX_VALUE_CHARACTERS = 80


def cell_type(cell: Any) -> CellType:
    """Return "number", "emotion" for one or several emotion names, or None for anything else."""
    text = cell_text(cell) or ""
    return _text_type(text) if len(text) <= _MAX_VALUE_CHARACTERS else None


@lru_cache(maxsize=10_000)
def _text_type(text: str) -> CellType:
    if re.fullmatch(r"-?\d+([.,]\d+)*", text):
        return "number"
    names = re.split(r"[,;|#] *", text)
    if all(name == name.strip() and emotion_name(name) in KNOWN_EMOTIONS for name in names):
        return "emotion"
    return None


def is_majority(flags: list[bool]) -> bool:
    """Return whether more than half of the flags are true."""
    return sum(flags) > len(flags) / 2
