"""Answers in JSON."""

from dataclasses import replace
from typing import Any

from ..answers import json_in
from .lines import NO, YES, Line, LineReader, sentences
from .vocabulary import Reading, is_filler, plain

_ABSENT_KEYS = ("absent", "not present", "ausentes")
_MOST_CHARACTERS = 20_000


def read_labels(reader: LineReader, text: str) -> Reading | None:
    if len(text) > _MOST_CHARACTERS:
        return None
    if not (found := json_in(text)) or (not isinstance(found.value, dict) and found.before):
        return reader.read(text)
    has_answer = isinstance(found.value, dict) and "answer" in found.value
    is_led_in = is_filler(plain(found.before), ("json", "object"))
    if not is_led_in and not has_answer:
        return reader.read(text)
    reading = (line := _said(reader, found.value)) and reader.joined([line])
    if not reading or json_in(found.after) or not reader.stands(reading, sentences(found.after)):
        return None
    if is_led_in:
        return reading
    earlier = reader.read(found.before)
    return None if earlier and earlier.labels != reading.labels else replace(reading, in_prose=True)


def _said(reader: LineReader, value: Any) -> Line | None:
    if isinstance(value, str | int) and not isinstance(value, bool):
        lines = sentences(str(value))
        return reader.line(lines[0]) if len(lines) == 1 else None
    if isinstance(value, list):
        each = [_item(reader, item) for item in value]
        if None in each or not (reading := reader.joined(filter(None, each or [Line()]))):
            return None
        return Line(reading.labels, in_prose=reading.in_prose)
    if not isinstance(value, dict) or not value:
        return None
    fields = {plain(str(key)): inner for key, inner in value.items()}
    if not (keys := [key for key in reader.answer_keys if key in fields]):
        return reader.table({key: _verdict(inner) for key, inner in fields.items()})
    if "answer" in keys:
        return _said(reader, fields["answer"])
    # Under other keys, the answer has to be the only one that names labels.
    rivals = [
        _said(reader, fields[key]) for key in fields if key not in (*keys, *_ABSENT_KEYS, "text")
    ]
    answers = {_said(reader, fields[key]) for key in keys}
    is_opposite = "emotion" not in reader.answer_keys
    if len(answers) > 1 or any(_verdict(inner) in NO for inner in fields.values()):
        return None
    answer = answers.pop()
    return (
        answer
        if is_opposite or all(not r or not r.present or r == answer for r in rivals)
        else None
    )


def _item(reader: LineReader, item: Any) -> Line | None:
    """In a list of records, a number could mean that every label is listed with its score."""
    if not isinstance(item, dict):
        return _said(reader, item)
    verdicts = [_verdict(inner) for inner in item.values() if _verdict(inner) in YES + NO]
    texts = {key: inner for key, inner in item.items() if _verdict(inner) not in verdicts}
    if not all(isinstance(inner, str) for inner in texts.values()) or not (
        found := _said(reader, texts)
    ):
        return None
    asked = [plain(str(key)) for key in item if key not in texts]
    if not asked:
        return found if len(item) == 1 else None
    if asked not in (["present"], ["presente"]):
        return None
    return found if verdicts[0] in YES else Line(absent=found.present, is_complete=False)


def _verdict(value: Any) -> str:
    return plain(str(value)) if isinstance(value, str | int) else ""
