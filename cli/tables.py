"""Printing lines, tables, CSV and JSON on stdout.

In lines and tables, no user's text can reach the terminal as an escape sequence.
"""

import csv
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from ..benchmarking.notes import TOO_FEW
from ..core.wording import formula_safe, printable

_WIDTH_IN_A_FILE = 400


def print_line(line: str = "") -> None:
    """Print a line that may hold a user's text."""
    print(printable(line))


def format_cell(value: Any) -> str:
    """Return a value as a table shows it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | Decimal):
        return f"{value:.0f}" if float(value).is_integer() or abs(value) >= 1000 else f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(map(format_cell, value))
    return printable(str(value))


def interval_cells(low: float | None, high: float | None) -> tuple[Any, Any]:
    """Return the two cells of an interval, or a note in their place if there is no interval."""
    return (TOO_FEW, None) if low is None else (low, high)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table, with its numbers aligned to the right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        is_numeric = any(type(row[index]) in (int, float, Decimal) for row in rows)
        justify = "right" if is_numeric else "left"
        table.add_column(printable(name), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*map(format_cell, row))
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    console.print(table)


def print_records(records: Sequence[Mapping[str, Any]]) -> None:
    """Print a table with a column for each key of the records. Print nothing if there are none."""
    if records:
        print_table(list(records[0]), [list(record.values()) for record in records])


def print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream rows as CSV, in which a spreadsheet takes no text for a formula."""
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(formula_safe, columns))
    writer.writerows([_csv_cell(value) for value in row] for row in rows)


def print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Stream rows as a JSON array, with one object on each line. The columns must be distinct."""
    print("[", end="")
    for index, row in enumerate(rows):
        record = dict(zip(columns, map(_plain_number, row), strict=True))
        separator = ",\n" if index else "\n"
        print(separator, json.dumps(record, ensure_ascii=False, default=str), end="")
    print("\n]")


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return formula_safe(value) if isinstance(value, str) else _plain_number(value)


def _plain_number(value: Any) -> Any:
    """Make a whole number an int, as psql shows it, and NaN or infinity a string, as JSON needs."""
    if not isinstance(value, float | Decimal):
        return value
    if not math.isfinite(value):
        return str(value)
    return int(value) if value == int(value) else float(value)
