"""Naming an option in a message, in the spelling of the interface that the user is in.

A message never spells a flag itself. It calls `option("text_column")` with the name of a request's
field, and the user reads `--text-column` in a terminal and `text_column` in Python or in a study.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Spelling = Callable[[str, object], str]
"""Writes a field's name, and its value unless that is None, as an interface takes them."""
IRREGULAR_FLAGS = {
    "detectors": "--detector",
    "dollars": "--budget",
    "label_map": "--map",
    "prompts": "--prompt",
    "purpose": "--for",
    "tokens": "--token-budget",
    "topics": "--topic",
}


def flag_for(name: str) -> str:
    """Return the command-line flag of a field."""
    return IRREGULAR_FLAGS.get(name, "--" + name.replace("_", "-"))


def as_flag(name: str, value: object) -> str:
    """Spell an option for the command line."""
    flag = flag_for(name)
    if value is False:
        return flag.replace("--", "--no-", 1)
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        return " ".join(f"{flag} {old}={new}" for old, new in value.items())
    return f"{flag} {','.join(value) if isinstance(value, list | tuple) else value}"


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=as_flag)


def option(name: str, value: object = None) -> str:
    """Spell an option for the current interface. Call it when the message is made, not at import.

    Args:
        name: The field of a request, such as `text_column`.
        value: A value to show with it: a string, a number, a list, a mapping, or True or False.
    """
    return _spelling.get()(name, value)


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """Make `option` use this spelling inside the block."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)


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
