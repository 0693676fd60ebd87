"""Naming an option in a message, in the spelling of the interface that the user is in.

A message never spells a flag itself. It calls `option("text_column")` with the name of a request's
field, and the user reads `--text-column` in a terminal and `text_column` in Python or in a study.
"""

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
    "undo_corrections": "--undo-corrections/--keep-corrections",
}


def flags_for(name: str) -> tuple[str, str]:
    """Return a field's command-line flag, and the flag that sets it to False."""
    spelled = IRREGULAR_FLAGS.get(name, "--" + name.replace("_", "-"))
    flag, _, negative_flag = spelled.partition("/")
    return flag, negative_flag or flag.replace("--", "--no-", 1)


def as_flag(name: str, value: object) -> str:
    """Spell an option for the command line."""
    flag, negative_flag = flags_for(name)
    if value is False:
        return negative_flag
    if value is None or value is True:
        return flag
    if isinstance(value, dict):
        return " ".join(f"{flag} {old}={new}" for old, new in value.items())
    return f"{flag} {','.join(value) if isinstance(value, list | tuple) else value}"


def as_keyword(name: str, value: object) -> str:
    """Spell an option as a keyword argument in Python."""
    return name if value is None else f"{name}={value!r}"


def as_yaml(name: str, value: object) -> str:
    """Spell an option as a key of a YAML file."""
    key = "for" if name == "purpose" else name
    return f"`{key}`" if value is None else f"`{key}: {plain_value(value)}`"


def plain_value(value: object) -> str:
    """Write a value as it is typed into YAML or into a form."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{old}: {new}" for old, new in value.items()) + "}"
    return f"[{', '.join(value)}]" if isinstance(value, list | tuple) else str(value)


_spelling: ContextVar[Spelling] = ContextVar("spelling", default=as_flag)


def option(name: str, value: object = None) -> str:
    """Spell an option for the current interface. Call it when the message is made, not at import.

    Args:
        name: The field of a request, such as `text_column`.
        value: A value to show with it: a string, a number, a list, a mapping, or True or False.
    """
    return _spelling.get()(name, value)


def current_spelling() -> Spelling:
    """Return the spelling that `option` uses now. It is `as_flag` until an interface sets one."""
    return _spelling.get()


@contextmanager
def options_spelled(spelling: Spelling) -> Iterator[None]:
    """Make `option` use this spelling inside the block."""
    token = _spelling.set(spelling)
    try:
        yield
    finally:
        _spelling.reset(token)
