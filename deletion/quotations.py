"""Finding where texts are quoted, regardless of case, punctuation, escapes and mojibake."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from ..corpora.repair import are_damaged, repair_text

_PREFIX_WORDS = 5
_MIN_LONG_TEXT_CHARACTERS = 25
_OPENING_WORDS = 8
_MAX_COMPARED_WORDS = 50
# A file may contain a text as common as "very good" without having anything to do with the corpus.
_MIN_CHARACTERS_IN_DATA = 12
_WORD = re.compile(r"[^\W_]+")
_BACKSLASH_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_CELL_BOUNDARIES = (r"[\r\n]", r'[\r\n\t"]', r"[\r\n\t\"';]", r'[\r\n\t",]')


def normalized_words(text: str) -> list[str]:
    """Return a text's case-folded words, after undoing escapes and mojibake."""
    unescaped = _BACKSLASH_ESCAPE.sub(_unescape, text)
    repaired = "\n".join(map(repair_text, unescaped.split("\n")))
    return _WORD.findall(repaired.replace("\u200b", "").casefold())


def _unescape(match: re.Match[str]) -> str:
    code_point = match[1]
    return chr(int(code_point, 16)) if code_point else " "


class QuoteFinder:
    """Searches content for any of a set of texts.

    A long text is found anywhere by its sequence of words, of which only hashes are kept so that a
    million texts fit in memory. A short text is too common for that, and is found only as a whole
    line or cell.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._prefix_hashes: set[int] = set()  # A quick test of where a long text may start.
        self._opening_hashes: set[int] = set()
        self._whole_hashes: set[int] = set()
        self._short_texts: set[str] = set()
        self._longest_words: set[str] = set()  # A quick test of which contents may hold a text.
        for words in map(normalized_words, texts):
            joined = " ".join(words)
            if len(words) >= _PREFIX_WORDS and len(joined) >= _MIN_LONG_TEXT_CHARACTERS:
                self._prefix_hashes.add(hash(tuple(words[:_PREFIX_WORDS])))
                self._opening_hashes.add(hash(tuple(words[:_OPENING_WORDS])))
                self._whole_hashes.add(hash(tuple(words[:_MAX_COMPARED_WORDS])))
            elif words:
                self._short_texts.add(joined)
            if len(joined) >= _MIN_CHARACTERS_IN_DATA:
                self._longest_words.add(max(words[:_MAX_COMPARED_WORDS], key=len))

    def found_in_message(self, content: str) -> bool:
        """Return whether a message quotes a text. Its opening is enough, as messages cut texts off."""
        if self._has_long_text(content, self._opening_hashes, _OPENING_WORDS):
            return True
        return self._has_short_text(content, min_characters=1)

    def found_in_data(self, content: str) -> bool:
        """Return whether data contains a whole text. An opening is not enough: others may share it."""
        if self._has_long_text(content, self._whole_hashes, _MAX_COMPARED_WORDS):
            return True
        return self._has_short_text(content, _MIN_CHARACTERS_IN_DATA)

    def positions_in_data(self, contents: Sequence[str]) -> list[int]:
        """Return the positions of the contents for which `found_in_data` is true, but faster."""
        if not self._longest_words:
            return []
        series = pl.Series(contents, dtype=pl.String)
        folded = pl.Series(map(str.casefold, contents), dtype=pl.String)
        # An escape or mojibake may hide the word.
        may_hide_words = series.str.contains_any(["\\", "\u200b"]) | are_damaged(series)
        candidates = may_hide_words | folded.str.contains_any(list(self._longest_words))
        positions: list[int] = candidates.arg_true().to_list()
        return [position for position in positions if self.found_in_data(contents[position])]

    def equals_a_text(self, cell: str) -> bool:
        """Return whether a cell is one of the texts, rather than a longer text that quotes one."""
        words = normalized_words(cell)
        joined = " ".join(words)
        if len(joined) >= _MIN_CHARACTERS_IN_DATA and joined in self._short_texts:
            return True
        return hash(tuple(words[:_MAX_COMPARED_WORDS])) in self._whole_hashes

    def _has_long_text(self, content: str, hashes: set[int], max_words: int) -> bool:
        """Return whether any sequence of up to `max_words` words has one of these hashes."""
        if not hashes:
            return False
        words = normalized_words(content)
        ngrams = zip(*(words[offset:] for offset in range(_PREFIX_WORDS)), strict=False)
        return any(
            hash(tuple(words[start : start + length])) in hashes
            for start, ngram in enumerate(ngrams)
            if hash(ngram) in self._prefix_hashes
            for length in range(_PREFIX_WORDS, max_words + 1)
        )

    def _has_short_text(self, content: str, min_characters: int) -> bool:
        """Return whether a line or a cell is a short text, under any usual way to split cells."""
        if not self._short_texts:
            return False
        cells = {cell for boundaries in _CELL_BOUNDARIES for cell in re.split(boundaries, content)}
        normalized = (" ".join(normalized_words(cell)) for cell in cells)
        return any(len(cell) >= min_characters and cell in self._short_texts for cell in normalized)
