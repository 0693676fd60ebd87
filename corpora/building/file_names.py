"""Reading a split, an emotion or an annotator from a file's name."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from ...core.labels import normalize_name
from ..readers.packing import without_compression


def distinguishing_stems(names: list[str]) -> list[str]:
    """Return each path relative to the paths' common folder, without its extension."""
    paths = [Path(name).absolute() for name in names]
    common = os.path.commonpath([path.parent for path in paths])
    relative = (without_compression(path.relative_to(common)) for path in paths)
    return [path.with_suffix("").as_posix() for path in relative]


def words_in(stem: str) -> list[str]:
    """Split a file's name into normalised words and numbers, also at camelCase boundaries."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem)
    return re.findall(r"[^\W\d]+|\d+", normalize_name(spaced))


def meaning_of_stem(stem: str, meaning_of_word: Callable[[str], str | None]) -> str | None:
    """Return the one meaning that the words of a file's name have, or None for none or several."""
    meanings = set(filter(None, map(meaning_of_word, words_in(stem))))
    return meanings.pop() if len(meanings) == 1 else None
