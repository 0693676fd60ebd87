"""Chat logs, in which a message starts on a line of a known form and may run over several."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .spec import ExportFormat


class Message(NamedTuple):
    number: int
    """Of its first line."""
    fields: dict[str, str | None]
    lines: list[str]
    """As they are in the file."""


def format_of_log(formats: Sequence[ExportFormat], head: Sequence[str]) -> ExportFormat | None:
    """Returns the format whose messages a file starts with. Half of them must fill every field,
    or two of them with one author, since a diary's lines also start with dates.
    """
    lines = [line.rstrip("\r\n") for line in head if line.strip()]
    for format_ in formats:
        found = [re.match(format_.line, line) for line in lines] if format_.line else []
        if found and format_.is_chosen and any(found):
            return format_
        starts = [each.groupdict() for each in found if each]
        authors = [fields.get("author") for fields in starts if all(fields.values())]
        is_chat = 2 * len(authors) >= len(starts) or len(set(authors)) < len(authors)
        if found and found[0] and is_chat:
            return format_
    return None


def messages_in(pattern: re.Pattern[str], lines: Iterable[str]) -> Iterator[Message]:
    """Yields each message. Lines before the first one make a message without any fields."""
    message, texts = Message(1, dict.fromkeys(pattern.groupindex), []), []
    for number, line in enumerate(lines, 1):
        bare = line.rstrip("\r\n")
        if found := pattern.match(bare):
            if message.lines:
                yield _with_text(message, texts)
            message, texts, bare = Message(number, found.groupdict(), []), [], found["text"] or ""
        message.lines.append(line)
        texts.append(bare)
    yield _with_text(message, texts)


def _with_text(message: Message, texts: list[str]) -> Message:
    if any(value is not None for value in message.fields.values()):
        message.fields["text"] = "\n".join(texts).rstrip()
    return message
