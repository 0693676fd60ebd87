"""Lines and tables on stdout. Users' texts never reach the terminal as escape sequences."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from ..benchmarking.notes import TOO_FEW
from ..core.wording import printable

_WIDTH_IN_A_FILE = 400


def say(line: str = "") -> None:
    """Print a line."""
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


def ends(low: float | None, high: float | None) -> tuple[Any, Any]:
    """Return the two cells of an interval, which say so if there is none."""
    return (TOO_FEW, None) if low is None else (low, high)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print a table, with its numbers aligned to the right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        numeric = any(type(row[index]) in (int, float, Decimal) for row in rows)
        table.add_column(printable(name), justify="right" if numeric else "left", overflow="fold")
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
