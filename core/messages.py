"""Fitting a message to where it is shown."""

import re
from collections.abc import Callable

_FLAG = re.compile(
    r"`[^`]*`|'[^' ][^']*'(?!\w)|(?<![\w-])--([a-z-]+)( (?!(?:or|and|if|with|in)\b)(?=\S))?"
)
_RENAMED = {"map": "label_map"}


def flags_as_fields(message: str, spelled: Callable[[str, bool], str | None]) -> str:
    """`spelled` gets a flag's field, and whether a value follows. Commands in backticks and values
    in quotes stay as they are."""

    def field(found: re.Match[str]) -> str:
        name = (found[1] or "").replace("-", "_")
        return (name and spelled(_RENAMED.get(name, name), bool(found[2]))) or found[0]

    return _FLAG.sub(field, message)


def printable(text: str) -> str:
    """Users' texts must not reach the terminal as escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
