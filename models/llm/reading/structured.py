"""The parser for answers that name labels in JSON. It passes other answers to a `LineReader`."""

from dataclasses import replace
from typing import Any

from ..answers import find_json
from .lines import NO, YES, LineReader, Statement, split_sentences
from .vocabulary import Reading, is_filler, normalize

_ABSENT_KEYS = ("absent", "not present", "ausentes")
_MAX_CHARACTERS = 20_000


def read_labels(reader: LineReader, text: str) -> Reading | None:
    """Return the labels of an answer in JSON or in lines, or None if it is unreadable."""
    if len(text) > _MAX_CHARACTERS:
        return None
    match = find_json(text)
    if not match or (not isinstance(match.value, dict) and match.before):
        return reader.read(text)

    follows_filler = is_filler(normalize(match.before), ("json", "object"))
    has_answer_key = isinstance(match.value, dict) and "answer" in match.value
    # After other words, an answer starts a line of its own. Within a sentence it is a quotation.
    starts_a_line = text.partition("{")[0].rstrip(" ").endswith("\n")
    if not follows_filler and not (has_answer_key and starts_a_line):
        return reader.read(text)

    statement = _parse_value(reader, match.value)
    reading = reader.combine([statement]) if statement else None
    if not reading or not _is_consistent(reader, reading, match.after):
        return None
    if follows_filler:
        return reading
    earlier = reader.read(match.before)
    if earlier and earlier.labels != reading.labels:
        return None
    return replace(reading, in_prose=True)


def _is_consistent(reader: LineReader, reading: Reading, rest: str) -> bool:
    """Return whether no line and no JSON in the rest of the answer gives other labels."""
    match = find_json(rest)
    if not match:
        return reader.is_consistent(reading, split_sentences(rest))
    second_answer = _parse_value(reader, match.value)
    if second_answer and second_answer.present != reading.labels:
        return False
    return all(
        reader.is_consistent(reading, split_sentences(part)) for part in (match.before, match.after)
    )


def _parse_value(reader: LineReader, value: Any) -> Statement | None:
    """Parse any JSON value. Return None if it is unreadable or ambiguous."""
    if isinstance(value, str | int) and not isinstance(value, bool):
        lines = split_sentences(str(value))
        return reader.parse_line(lines[0]) if len(lines) == 1 else None
    if isinstance(value, list):
        return _parse_array(reader, value)
    if isinstance(value, dict) and value:
        return _parse_object(reader, value)
    return None


def _parse_array(reader: LineReader, items: list[Any]) -> Statement | None:
    """Parse a list of labels or of records. An empty list means "none"."""
    statements = []
    for item in items:
        parse = _parse_record if isinstance(item, dict) else _parse_value
        statement = parse(reader, item)
        if not statement:
            return None
        statements.append(statement)
    reading = reader.combine(statements or [Statement()])
    return Statement(reading.labels, in_prose=reading.in_prose) if reading else None


def _parse_object(reader: LineReader, value: dict[Any, Any]) -> Statement | None:
    """Parse an object that has one of the reader's answer keys, or that is a yes/no table."""
    fields = {normalize(str(key)): inner for key, inner in value.items()}
    if fields.keys() == {"name", "arguments"}:  # A function call, written out as text.
        return _parse_value(reader, fields["arguments"])
    answer_keys = [key for key in reader.answer_keys if key in fields]
    if not answer_keys:
        return reader.parse_table({key: _as_verdict(inner) for key, inner in fields.items()})
    if fields.get("error") or fields.get("refusal"):
        return None
    if "answer" not in answer_keys and any(_as_verdict(inner) in NO for inner in fields.values()):
        return None  # As in {"emotion": "joy", "present": false}.
    answer = _parse_value(reader, fields[answer_keys[0]])
    if not answer:
        return None

    # Any other key that names labels must name the same ones. Under the inverse prompt, other keys
    # may name the text's own emotion, so only the answer keys are compared.
    if "emotion" in reader.answer_keys:
        other_keys = [key for key in fields if key not in (answer_keys[0], *_ABSENT_KEYS, "text")]
    else:
        other_keys = answer_keys[1:]
    name_reader = LineReader(reader.vocabulary)
    for key in other_keys:
        other = _parse_value(reader, fields[key]) or _parse_value(name_reader, fields[key])
        if other and other.present and other.present != answer.present:
            return None
    return answer


def _parse_record(reader: LineReader, record: dict[Any, Any]) -> Statement | None:
    """Parse an object in a list, such as {"name": "joy"} or {"emotion": "joy", "present": true}.

    A record with a number is refused: the list may give every label, each with its score.
    """
    verdicts = []
    other_fields = {}
    for key, value in record.items():
        if _as_verdict(value) in YES + NO:
            verdicts.append(_as_verdict(value))
        else:
            other_fields["label" if key == "name" else key] = value
    if not all(isinstance(value, str) for value in other_fields.values()):
        return None
    statement = _parse_value(reader, other_fields)
    if not statement:
        return None
    verdict_keys = [
        normalize(str(key)) for key in record if key not in other_fields and key != "name"
    ]
    if not verdict_keys:
        return statement if len(record) == 1 else None
    if verdict_keys not in (["present"], ["presente"]):
        return None
    if verdicts[0] in YES:
        return statement
    return Statement(absent=statement.present, is_complete=False)


def _as_verdict(value: Any) -> str:
    """Return a string, integer or boolean as a word to look up in `YES` and `NO`, else ""."""
    return normalize(str(value)) if isinstance(value, str | int) else ""
