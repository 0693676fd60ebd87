"""Errors that a user can mend. The command line prints them without a traceback."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """The message names the cause and the mend."""


class Unavailable(UserError):
    """This machine lacks a file, a model or a device. A study leaves that part out."""


class EmptyFile(UserError):
    """A file has no rows. Among those that a pattern finds, it is left out."""


class WouldDetachLabels(UserError):
    """A new version lacks texts that have added labels, and the user has not confirmed it."""

    def __init__(self, loss: str, mend: str = "") -> None:
        super().__init__(f"{loss}\n{mend}".strip())
        self.loss = loss


class UpgradeBlocked(UserError):
    """Something that the user made in the database is in the way."""

    def __init__(self, obstacle: str) -> None:
        super().__init__(
            f"The warehouse cannot be upgraded: {obstacle}.\n"
            "Nothing was changed. `affectbench db url --owner` gives the address for psql."
        )


def suggest_choices(wrong: str, known: Iterable[str]) -> str:
    """The end of an error message: the likely intended name, else the names there are."""
    known = list(known)
    if close := get_close_matches(wrong, known, n=1, cutoff=0.8):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known[:40])}." if known else "There are none yet."


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:300]


def check_system() -> None:
    if sys.platform == "win32":
        raise UserError("affectbench needs Linux or macOS. On Windows, run it in WSL 2.")
    if not (3, 11) <= sys.version_info < (3, 15):
        raise UserError(f"affectbench needs Python 3.11 to 3.14, not {sys.version.split()[0]}.")
