"""Errors that a user can fix. The command line prints them without a traceback."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake in the user's input or set-up. The message names the cause and the fix."""


class Unavailable(UserError):
    """This machine lacks a file, a model or a device. A study skips the part that needs it."""


class EmptyFile(UserError):
    """A file has no rows. If it is one of several that match a pattern, it is skipped."""


class WouldDetachLabels(UserError):
    """A new corpus version lacks texts that have added labels, and the user has not confirmed it.

    Attributes:
        loss: What would be lost, without the fix, for use in a confirmation prompt.
    """

    def __init__(self, loss: str, fix: str = "") -> None:
        super().__init__(f"{loss}\n{fix}".strip())
        self.loss = loss


class UpgradeBlocked(UserError):
    """An object that the user created in the database prevents a schema upgrade."""

    def __init__(self, obstacle: str) -> None:
        super().__init__(
            f"The warehouse cannot be upgraded: {obstacle}.\n"
            "Nothing was changed. `affectbench db url --owner` gives the address for psql."
        )


def suggest_closest(wrong: str, known: Iterable[str]) -> str | None:
    """Return a question that suggests the closest known name, or None if no name is close."""
    close_matches = get_close_matches(wrong, list(known), n=1, cutoff=0.8)
    return f"Did you mean '{close_matches[0]}'?" if close_matches else None


def suggest_choices(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known name, or else lists the known names."""
    known = list(known)
    if not known:
        return "There are none yet."
    listed = ", ".join(known[:40]) + (" and others" if len(known) > 40 else "")
    return suggest_closest(wrong, known) or f"Choose from: {listed}."


def first_line(error: BaseException) -> str:
    """Return the first line of an error's message, or its type's name, in up to 300 characters."""
    lines = str(error).strip().splitlines()
    line = lines[0] if lines else type(error).__name__
    return line[:300]


def check_system() -> None:
    """Raise `UserError` on an operating system or a Python version that is not supported."""
    if sys.platform == "win32":
        raise UserError("affectbench needs Linux or macOS. On Windows, run it in WSL 2.")
    if not (3, 11) <= sys.version_info < (3, 15):
        raise UserError(f"affectbench needs Python 3.11 to 3.14, not {sys.version.split()[0]}.")
