"""Answers that give each label a percentage."""

import re
from typing import Any

from ..answers import json_in
from .lines import sentences
from .vocabulary import FOREIGN, Vocabulary, is_filler, plain

Pairs = list[tuple[str, Any]]
_NUMBER = r"\d{1,3}(?:[.,]\d{1,20})?"
_NOT_EMOTIONS = ("confidence", "total")


def read_shares(vocabulary: Vocabulary, text: str) -> dict[str, float] | None:
    """By label, with all that was not offered under FOREIGN."""
    if found := json_in(re.sub(r"(?<=\d) ?%(?=\s*[,}])", "", text)):
        is_alone = is_filler(plain(found.before), ("json", "object")) and not json_in(found.after)
        pairs = _pairs_in(found.value) if is_alone else None
    else:
        pairs = _pairs_in_lines(vocabulary, sentences(text))
    shares: dict[str, float] = {}
    if not pairs or len(dict(pairs)) < len(pairs):
        return None
    for word, number in pairs:
        spelled = re.fullmatch(rf"({_NUMBER}) ?%?", str(number).strip())
        if spelled and word not in _NOT_EMOTIONS:
            label = vocabulary.words.get(word, FOREIGN)
            label = label if label in vocabulary.labels else FOREIGN
            shares[label] = shares.get(label, 0) + float(spelled[1].replace(",", "."))
        elif word in vocabulary.words:
            return None
    stated = {vocabulary.words.get(plain(value)) for _, value in pairs if isinstance(value, str)}
    is_at_odds = shares and stated - {None, max(shares, key=shares.__getitem__)}
    return None if is_at_odds else shares


def _pairs_in(value: Any) -> Pairs | None:
    if isinstance(value, dict):
        nested = [inner for inner in value.values() if isinstance(inner, dict | list)]
        if not nested and len(value) == 2 and "emotion" in value:  # One record of a list.
            return _pairs_in([value])
        if not nested:
            return [(plain(str(key)), inner) for key, inner in value.items()]
        return _pairs_in(nested[0]) if len(nested) == 1 else None
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return None
    if all(len(item) == 2 for item in value):
        cells = [
            sorted(item.values(), key=lambda cell: bool(re.search(r"\d", str(cell))))
            for item in value
        ]
        return [(plain(str(name)), number) for name, number in cells]
    return None


def _pairs_in_lines(vocabulary: Vocabulary, lines: list[str]) -> Pairs | None:
    word = vocabulary.word.pattern
    forms = (
        rf"(?P<w>{word}) ?[:=|(-]? ?(?P<n>{_NUMBER}) ?%?\)?",
        rf"(?P<n>{_NUMBER}) ?% (?P<w>{word})",
    )
    pairs: Pairs = []
    for at, line in enumerate(lines):
        line = re.sub(r"^(?:[-•]|\d{1,2}[.)]) ", "", line)
        if "|" in line and not pairs and not re.search(r"\d", line):
            continue  # A table's header.
        whole = [form for form in forms if is_filler(re.sub(rf"{form}|\band\b|[;|]", "", line))]
        if not whole:
            # Commentary ends the answer, unless it goes on giving numbers.
            return None if re.search(r"\d", " ".join(lines[at:])) else pairs
        pairs += [(match["w"], match["n"]) for match in re.finditer(whole[0], line)]
    return pairs
