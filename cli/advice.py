"""Fits a message to the running command. Commands share their steps, and so their messages: while
`benchmark` reads a corpus, a message may name an option that only `ingest` has."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from ..core.options import flags_as_fields

_OWNERS = (
    "ingest",
    "benchmark",
    "measure",
    "sample",
    "add-labels",
    "predict",
    "distill",
    "translate",
)
"""In the order in which an option is looked for."""
_RUN_STUDIES = ("run", "schedule", "demo")
_OPTION = re.compile(
    r"`[^`]*`|'[^' ][^']*'(?!\w)|\baffectbench [a-z].*|(?<![\w-])(--[a-z][a-z-]*)"
    r"( (?!(?:or|and|if|with|in|instead)\b)[\w=-]+(?:,\w+)*)?"
)
running: ContextVar[tuple[str, Mapping[str, Any]] | None] = ContextVar("running", default=None)
"""The name of the command, and all commands by their names."""


def options_of(command: Any) -> dict[str, Any]:
    """Returns a command's options by their flags. A group has those of its commands."""
    own = {flag: each for each in command.params for flag in each.opts + each.secondary_opts}
    for inner in getattr(command, "commands", {}).values():
        own |= options_of(inner)
    return own


def for_this_command(message: str) -> str:
    """Spells each option that the running command lacks with the command that has it, or in a
    study as a field of its YAML."""
    if "--" not in message or not (state := running.get()):
        return message
    name, commands = state
    own = options_of(commands[name])
    owners = {flag: owner for owner in reversed(_OWNERS) for flag in options_of(commands[owner])}

    def spelled(found: re.Match[str]) -> str:
        flag, value = found[1], found[2] or ""
        if flag in own or flag not in owners:
            return found[0]
        is_switch = options_of(commands[owners[flag]])[flag].is_flag
        advice, rest = (flag, value) if is_switch else (found[0], "")
        if name in _RUN_STUDIES:
            advice = flags_as_fields(advice, lambda field, has_value: field + ": " * has_value)
            advice = re.sub(r"^no_(.*)", r"\1: false", advice)
            return f"`{advice}`{rest}"
        return f"`affectbench {owners[flag]} {advice}`{rest}"

    return _OPTION.sub(spelled, message)
