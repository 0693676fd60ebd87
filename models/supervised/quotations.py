"""Taking out of texts what they have copied from each other."""

import re
from collections.abc import Sequence

import numpy as np

from ...corpora.duplicates.groups import near_duplicate_groups

_WORD = re.compile(r"\w+")
_COPIED_RUN = 8
"""So many words in a row are not written twice by chance."""


def original_parts(texts: Sequence[str]) -> list[str]:
    """One of each group of near-duplicates, without any run that a shorter text has too, and without
    any whole text of two words or more that it quotes.
    """
    different = sorted(
        (texts[int(first)] for first in np.unique(near_duplicate_groups(texts))), key=len
    )
    seen: set[int] = set()
    sizes: dict[tuple[str, ...], set[int]] = {}  # Of the short texts, by their first two words.
    parts = []
    for text in different:
        found = list(_WORD.finditer(text))
        words, kept, end = tuple(each[0].casefold() for each in found), [], 0
        for at in range(len(words) - 1):
            for size in (_COPIED_RUN, *sizes.get(words[at : at + 2], ())):
                if at + size <= len(words) and hash(words[at : at + size]) in seen:
                    kept.append(text[end : found[at].start()])
                    end = max(end, found[at + size - 1].end())
        parts.append(" ".join([*kept, text[end:]]))
        seen.update(
            hash(words[at : at + _COPIED_RUN]) for at in range(len(words) - _COPIED_RUN + 1)
        )
        if 2 <= len(words) < _COPIED_RUN:
            seen.add(hash(words))
            sizes.setdefault(words[:2], set()).add(len(words))
    return parts
