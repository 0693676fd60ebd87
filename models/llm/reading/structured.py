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
    # After other words, an answer stands on a line of its own. Within a sentence it is a quotation.
    stands_apart = text.partition("{")[0].rstrip(" ").endswith("\n")
    if not is_led_in and not (has_answer and stands_apart):
        return reader.read(text)
    reading = (line := _said(reader, found.value)) and reader.joined([line])
    if not reading or not _stands(reader, reading, found.after):
        return None
    if is_led_in:
        return reading
    earlier = reader.read(found.before)
    return None if earlier and earlier.labels != reading.labels else replace(reading, in_prose=True)


def _stands(reader: LineReader, reading: Reading, rest: str) -> bool:
    """Whether no line and no JSON in what follows the answer gives another."""
    if not (found := json_in(rest)):
        return reader.stands(reading, sentences(rest))
    second = _said(reader, found.value)
    is_alike = not second or second.present == reading.labels
    return is_alike and all(
        reader.stands(reading, sentences(part)) for part in (found.before, found.after)
    )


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
    if fields.keys() == {"name", "arguments"}:  # A function call, written out as text.
        return _said(reader, fields["arguments"])
    if not (keys := [key for key in reader.answer_keys if key in fields]):
        return reader.table({key: _verdict(inner) for key, inner in fields.items()})
    if fields.get("error") or fields.get("refusal"):
        return None
    if "answer" not in keys and any(_verdict(inner) in NO for inner in fields.values()):
        return None
    # Any other key that names labels has to name the same. Under the inverse prompt it cannot.
    answer, by_name = _said(reader, fields[keys[0]]), LineReader(reader.vocabulary)
    others = [key for key in fields if key not in (keys[0], *_ABSENT_KEYS, "text")]
    others = others if "emotion" in reader.answer_keys else keys[1:]
    rivals = (_said(reader, fields[key]) or _said(by_name, fields[key]) for key in others)
    is_alone = answer and all(
        not each or not each.present or each.present == answer.present for each in rivals
    )
    return answer if is_alone else None


def _item(reader: LineReader, item: Any) -> Line | None:
    """In a list of records, a number could mean that every label is listed with its score."""
    if not isinstance(item, dict):
        return _said(reader, item)
    verdicts = [_verdict(inner) for inner in item.values() if _verdict(inner) in YES + NO]
    texts = {
        "label" if key == "name" else key: inner
        for key, inner in item.items()
        if _verdict(inner) not in verdicts
    }
    if not all(isinstance(inner, str) for inner in texts.values()) or not (
        found := _said(reader, texts)
    ):
        return None
    asked = [plain(str(key)) for key in item if key not in texts and key != "name"]
    if not asked:
        return found if len(item) == 1 else None
    if asked not in (["present"], ["presente"]):
        return None
    return found if verdicts[0] in YES else Line(absent=found.present, is_complete=False)


def _verdict(value: Any) -> str:
    return plain(str(value)) if isinstance(value, str | int) else ""
