"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA_START = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)*([eE][+-]?\d+)?")


def formula_safe(cell: str) -> str:
    """CSV has no cell types, so the only way to say "text" is a leading apostrophe."""
    return f"'{cell}" if _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell) else cell
