"""Finding texts where they are quoted, whatever was escaped, encoded twice or recased."""

import re
from collections.abc import Iterable

from ..corpora.repair import repair_text

_KEY_WORDS, _LEAST_CHARACTERS = 5, 25
_OPENING_WORDS, _WHOLE_WORDS = 8, 50
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_CELL_ENDS = (r"[\r\n]", r'[\r\n\t"]', r"[\r\n\t\"';]", r'[\r\n\t",]')
# A file may hold "very good" too, and be no business of this deletion.
_SHORTEST_IN_DATA = 12


def words_of(text: str) -> list[str]:
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    plain = "\n".join(map(repair_text, plain.split("\n")))
    return _WORD.findall(plain.replace("\u200b", "").casefold())


class Quotes:
    """A short text is too common to be looked for anywhere but as a whole line or cell."""

    def __init__(self, texts: Iterable[str]) -> None:
        # Hashes of runs of words, so that a million texts fit.
        self._keys: set[int] = set()
        self._openings: set[int] = set()
        self._wholes: set[int] = set()
        self._short: set[str] = set()
        for words in map(words_of, texts):
            if len(words) >= _KEY_WORDS and len(" ".join(words)) >= _LEAST_CHARACTERS:
                self._keys.add(hash(tuple(words[:_KEY_WORDS])))
                self._openings.add(hash(tuple(words[:_OPENING_WORDS])))
                self._wholes.add(hash(tuple(words[:_WHOLE_WORDS])))
            elif words:
                self._short.add(" ".join(words))

    def are_in_message(self, content: str) -> bool:
        """A message may cut a text off."""
        return self._has_run(content, self._openings, _OPENING_WORDS) or self._has_cell(content, 1)

    def are_in_data(self, content: str) -> bool:
        """Other texts may begin alike, so here only a whole one counts."""
        return self._has_run(content, self._wholes, _WHOLE_WORDS) or self._has_cell(
            content, _SHORTEST_IN_DATA
        )

    def is_one(self, cell: str) -> bool:
        """Whether a cell is one of the texts, and does not only quote it."""
        words = words_of(cell)
        is_short = len(joined := " ".join(words)) >= _SHORTEST_IN_DATA and joined in self._short
        return is_short or hash(tuple(words[:_WHOLE_WORDS])) in self._wholes

    def _has_run(self, content: str, wanted: set[int], longest: int) -> bool:
        words = words_of(content) if wanted else []
        keys = zip(*(words[offset:] for offset in range(_KEY_WORDS)), strict=False)
        return any(
            hash(tuple(words[at : at + length])) in wanted
            for at, key in enumerate(keys)
            if hash(key) in self._keys
            for length in range(_KEY_WORDS, longest + 1)
        )

    def _has_cell(self, content: str, shortest: int) -> bool:
        return any(
            len(cell := " ".join(words_of(part))) >= shortest and cell in self._short
            for ends in (_CELL_ENDS if self._short else ())
            for part in re.split(ends, content)
        )
