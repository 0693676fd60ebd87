"""Sentences about scores that the terminal, the Prefect UI and the report share."""

import re
from collections.abc import Sequence

COUNTING_NOTE = (
    "Counting these labels is not a measurement: it is biased. `affectbench measure` corrects that."
)
_FORMULA_START = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?")


def format_list(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def slug(name: str) -> str:
    """Replaces the characters that do not belong in a file name with hyphens."""
    return re.sub(r"[^\w-]+", "-", name)


def without_negatives(emotions: Sequence[str]) -> str:
    return (
        f"No scored text is labelled as lacking {format_list(emotions)}, so always saying yes is perfect.\n"
        "If an empty cell means absent, read it again with --blanks absent; else leave that emotion out."
    )


def format_bytes(count: int) -> str:
    unit, size = next(
        (u, s) for u, s in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)) if count >= s or u == "kB"
    )
    return f"{count / size:,.1f} {unit}"


def formula_safe(cell: str) -> str:
    """CSV has no cell types, so the only way to say "text" is a leading apostrophe."""
    return f"'{cell}" if _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell) else cell


def printable(text: str) -> str:
    """Users' texts must not reach the terminal as escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def count_of(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 text" and "1,200 texts"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
