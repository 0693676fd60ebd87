"""The parser for answers that give each label a percentage, in JSON or in lines."""

import re
from typing import Any

from ..answers import find_json
from .lines import split_sentences
from .vocabulary import NOT_OFFERED, Vocabulary, is_filler, normalize

Pairs = list[tuple[str, Any]]
"""Normalized words, each with the value that the answer gives it."""
_NUMBER = r"\d{1,3}(?:[.,]\d{1,20})?"
_NOT_EMOTIONS = ("confidence", "total")


def read_percentages(vocabulary: Vocabulary, text: str) -> dict[str, float] | None:
    """Return the percentage of each label, or None if the answer is unreadable or ambiguous.

    Emotions that were not offered are summed under `NOT_OFFERED`.
    """
    pairs = _find_pairs(vocabulary, text)
    if not pairs or len(dict(pairs)) < len(pairs):
        return None
    percentages: dict[str, float] = {}
    for word, value in pairs:
        number = re.fullmatch(rf"({_NUMBER}) ?%?", str(value).strip())
        if number and word not in _NOT_EMOTIONS:
            label = vocabulary.words.get(word, NOT_OFFERED)
            if label not in vocabulary.labels:
                label = NOT_OFFERED
            percentages[label] = percentages.get(label, 0) + float(number[1].replace(",", "."))
        elif word in vocabulary.words:
            return None
    if not percentages:
        return percentages
    # A field such as "dominant": "joy" must agree with the numbers.
    named = {vocabulary.words.get(normalize(value)) for _, value in pairs if isinstance(value, str)}
    dominant = max(percentages, key=percentages.__getitem__)
    return percentages if named <= {None, dominant} else None


def _find_pairs(vocabulary: Vocabulary, text: str) -> Pairs | None:
    """Return the pairs in the answer's only JSON value or, if it holds no JSON, in its lines."""
    without_percent_signs = re.sub(r"(?<=\d) ?%(?=\s*[,}])", "", text)
    match = find_json(without_percent_signs)
    if not match:
        return _pairs_in_lines(vocabulary, split_sentences(text))
    if not is_filler(normalize(match.before), ("json", "object")) or find_json(match.after):
        return None
    return _pairs_in_json(match.value)


def _pairs_in_json(value: Any) -> Pairs | None:
    """Return the pairs in a flat object or a list of two-field records, which may be nested."""
    if isinstance(value, dict):
        nested = [inner for inner in value.values() if isinstance(inner, dict | list)]
        if nested:
            return _pairs_in_json(nested[0]) if len(nested) == 1 else None
        if len(value) == 2 and "emotion" in value:  # A single record, without its list.
            return _pairs_in_json([value])
        return [(normalize(str(key)), inner) for key, inner in value.items()]
    if not isinstance(value, list):
        return None
    pairs: Pairs = []
    for record in value:
        if not isinstance(record, dict) or len(record) != 2:
            return None
        name, number = sorted(record.values(), key=_has_digit)
        pairs.append((normalize(str(name)), number))
    return pairs


def _pairs_in_lines(vocabulary: Vocabulary, lines: list[str]) -> Pairs | None:
    """Return the pairs in lines such as `joy: 80%` or `80% joy`, up to any commentary."""
    word = vocabulary.word_pattern.pattern
    forms = (
        rf"(?P<word>{word}) ?[:=|(-]? ?(?P<number>{_NUMBER}) ?%?\)?",
        rf"(?P<number>{_NUMBER}) ?% (?P<word>{word})",
    )
    pairs: Pairs = []
    for index, line in enumerate(lines):
        line = re.sub(r"^(?:[-•]|\d{1,2}[.)]) ", "", line)
        if "|" in line and not pairs and not _has_digit(line):
            continue  # The header of a table.
        fitting = [form for form in forms if is_filler(re.sub(rf"{form}|\band\b|[;|]", "", line))]
        if not fitting:
            # Commentary ends the answer, unless it goes on giving numbers.
            return None if _has_digit(" ".join(lines[index:])) else pairs
        pairs += [(match["word"], match["number"]) for match in re.finditer(fitting[0], line)]
    return pairs


def _has_digit(value: Any) -> bool:
    return bool(re.search(r"\d", str(value)))
