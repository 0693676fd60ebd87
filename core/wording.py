"""Formatting and sentences that the terminal, the Prefect UI and the report share."""

import re
from collections.abc import Sequence

from .options import option

MODEL_LABELS_NOTE = (
    "These texts are model-labelled: the scores show agreement with a model, not with people."
)
COUNTING_NOTE = (
    "Counting these labels is not a measurement: it is biased. `affectbench measure` corrects that."
)
_FORMULA_START = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?")


def format_list(names: Sequence[str], most: int = 12) -> str:
    """Join names with commas, shortening a list of over `most` to "a, b and 3 more"."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def slug(name: str) -> str:
    """Replace the characters that do not belong in a file name with hyphens."""
    return re.sub(r"[^\w-]+", "-", name)


def no_negatives_message(emotions: Sequence[str]) -> str:
    """Return the message for emotions that have no negative example among the scored texts."""
    return (
        f"No scored text is labelled as lacking {format_list(emotions)}, "
        "so always saying yes is perfect.\n"
        f"If an empty cell means absent, read it again with {option('blanks', 'absent')}; "
        "else leave that emotion out."
    )


def format_bytes(count: int) -> str:
    """Format a size in decimal units, as in "1.5 MB"."""
    for unit, size in (("GB", 1e9), ("MB", 1e6)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count / 1e3:,.1f} kB"


def formula_safe(cell: str) -> str:
    """Prefix an apostrophe to a CSV cell that a spreadsheet would run as a formula.

    CSV has no cell types, so this is the only way to mark a cell as text.
    """
    return f"'{cell}" if _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell) else cell


def printable(text: str) -> str:
    """Escape control characters, so that users' texts cannot send the terminal escape sequences."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def count_of(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 text" and "1,200 texts"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def inflect(count: int, singular: str, plural: str) -> str:
    """Return the form of a word that agrees with a count, such as "has" or "have"."""
    return singular if count == 1 else plural
