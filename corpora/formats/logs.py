"""Parsing chat logs, in which a message starts on a line of a known form and may span several."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .spec import ExportFormat


class Message(NamedTuple):
    """One message of a chat log."""

    number: int
    """The number of its first line."""
    fields: dict[str, str | None]
    """The named groups of the format's `line`. The field `text` includes the following lines."""
    lines: list[str]
    """Its lines, exactly as they are in the file."""


def recognise_log(formats: Sequence[ExportFormat], head: Sequence[str]) -> ExportFormat | None:
    """Return the log format that a file's first lines have, if any."""
    lines = [line.rstrip("\r\n") for line in head if line.strip()]
    for format_ in formats:
        if not format_.line or not lines:
            continue
        matches = [re.match(format_.line, line) for line in lines]
        if format_.is_chosen and any(matches):
            return format_
        if matches[0] and _is_chat([match.groupdict() for match in matches if match]):
            return format_
    return None


def _is_chat(messages: list[dict[str, str | None]]) -> bool:
    """Tell a chat from a diary, whose lines also start with dates.

    In a chat, half of the messages have every field, or two such messages have the same author.
    """
    authors = [fields.get("author") for fields in messages if all(fields.values())]
    return 2 * len(authors) >= len(messages) or len(set(authors)) < len(authors)


def parse_messages(pattern: re.Pattern[str], lines: Iterable[str]) -> Iterator[Message]:
    """Yield each message. Any lines before the first form a message whose fields are all None."""
    message = Message(1, dict.fromkeys(pattern.groupindex), [])
    text_lines: list[str] = []
    for number, line in enumerate(lines, 1):
        content = line.rstrip("\r\n")
        match = pattern.match(content)
        if match:
            if message.lines:
                yield _with_text(message, text_lines)
            message = Message(number, match.groupdict(), [])
            text_lines = [match["text"] or ""]
        else:
            text_lines.append(content)
        message.lines.append(line)
    yield _with_text(message, text_lines)


def _with_text(message: Message, text_lines: list[str]) -> Message:
    if any(value is not None for value in message.fields.values()):
        message.fields["text"] = "\n".join(text_lines).rstrip()
    return message
