"""What a file's name says about its rows."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ..core.labels import normalize_name
from .readers.packing import without_compression


def stems_of(names: list[str]) -> list[str]:
    """Each path from where the paths differ, without its ending."""
    paths = [Path(name).absolute() for name in names]
    shared = os.path.commonpath([path.parent for path in paths])
    inner = (without_compression(path.relative_to(shared)) for path in paths)
    return [path.with_suffix("").as_posix() for path in inner]


def words_in(stem: str) -> list[str]:
    return re.findall(r"[^\W\d]+|\d+", normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem)))


def named_in(stem: str, meaning: Callable[[str], str | None]) -> str | None:
    """What the words of a file's name stand for, if that is one thing."""
    found = set(filter(None, map(meaning, words_in(stem))))
    return found.pop() if len(found) == 1 else None
