"""Removing from texts the passages that they have copied from each other."""

import re
from collections.abc import Sequence

import numpy as np

from ...corpora.duplicates.groups import near_duplicate_groups

_WORD = re.compile(r"\w+")
_COPIED_RUN = 8
"""So many words in a row are not written twice by chance."""


def without_copied_passages(texts: Sequence[str]) -> list[str]:
    """Return one text of each group of near-duplicates, without what it shares with shorter texts.

    A text loses each run of eight words that a shorter text has too, and each whole text of two or
    more words that it quotes.
    """
    representatives = [texts[int(first)] for first in np.unique(near_duplicate_groups(texts))]
    seen = _SeenPassages()
    originals = []
    for text in sorted(representatives, key=len):
        matches = list(_WORD.finditer(text))
        words = tuple(match[0].casefold() for match in matches)
        pieces = []
        cut_until = 0
        for first_word, last_word in seen.find_in(words):
            pieces.append(text[cut_until : matches[first_word].start()])
            cut_until = max(cut_until, matches[last_word].end())
        originals.append(" ".join([*pieces, text[cut_until:]]))
        seen.add(words)
    return originals


class _SeenPassages:
    """The hashes of the long runs of words, and of the short whole texts, that were met so far."""

    def __init__(self) -> None:
        self.hashes: set[int] = set()
        self.short_lengths: dict[tuple[str, ...], set[int]] = {}
        """The short texts' numbers of words, by their first two words."""

    def add(self, words: tuple[str, ...]) -> None:
        """Remember a text's passages."""
        starts = range(len(words) - _COPIED_RUN + 1)
        self.hashes.update(hash(words[start : start + _COPIED_RUN]) for start in starts)
        if 2 <= len(words) < _COPIED_RUN:
            self.hashes.add(hash(words))
            self.short_lengths.setdefault(words[:2], set()).add(len(words))

    def find_in(self, words: tuple[str, ...]) -> list[tuple[int, int]]:
        """Return the indices of the first and last word of each known passage, from left to right."""
        return [
            (start, start + length - 1)
            for start in range(len(words) - 1)
            for length in (_COPIED_RUN, *self.short_lengths.get(words[start : start + 2], ()))
            if start + length <= len(words) and hash(words[start : start + length]) in self.hashes
        ]
