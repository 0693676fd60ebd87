"""Finding texts where they are quoted, whatever was escaped, cut off or recased."""

import re
from collections.abc import Iterable

_OPENING_WORDS, _KEY_WORDS, _LEAST_CHARACTERS = 8, 5, 25
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def _words(text: str) -> list[str]:
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return _WORD.findall(plain.replace("\u200b", "").casefold())


class Quotes:
    """A long text is known by its opening words. A short one is too common for that, and counts
    only as a whole line or cell."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._openings: set[int] = set()
        self._keys: set[int] = set()
        self._short: set[str] = set()
        for words in map(_words, texts):
            if len(words) >= _KEY_WORDS and len(" ".join(words)) >= _LEAST_CHARACTERS:
                self._keys.add(hash(tuple(words[:_KEY_WORDS])))
                self._openings.add(hash(tuple(words[:_OPENING_WORDS])))
            elif words:
                self._short.add(" ".join(words))

    def are_in(self, content: str, shortest: int = 1) -> bool:
        """Texts of fewer characters than `shortest` are not looked for."""
        return self._has_a_long_one(content) or any(
            len(cell := " ".join(_words(part))) >= shortest and cell in self._short
            for separators in (r"[\r\n]", r'[\r\n\t"]', r"[\r\n\t\"';]", r'[\r\n\t",]')
            for part in (re.split(separators, content) if self._short else ())
        )

    def _has_a_long_one(self, content: str) -> bool:
        words = _words(content) if self._keys else []
        keys = zip(*(words[offset:] for offset in range(_KEY_WORDS)), strict=False)
        return any(
            hash(tuple(words[at : at + length])) in self._openings
            for at, key in enumerate(keys)
            if hash(key) in self._keys
            for length in range(_KEY_WORDS, _OPENING_WORDS + 1)
        )
