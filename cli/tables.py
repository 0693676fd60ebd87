"""Tables on stdout."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from ..benchmarking.notes import TOO_FEW
from ..core.wording import printable
from .advice import for_this_command

_WIDTH_IN_A_FILE = 400


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _WIDTH_IN_A_FILE
    return console


def say(line: str = "") -> None:
    print(printable(for_this_command(line)))


def cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | Decimal):
        return f"{value:.0f}" if float(value).is_integer() or abs(value) >= 1000 else f"{value:.3f}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return printable(str(value))


def ends(low: float | None, high: float | None) -> tuple[Any, Any]:
    return (TOO_FEW, None) if low is None else (low, high)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(columns):
        numeric = any(type(row[index]) in (int, float, Decimal) for row in rows)
        table.add_column(printable(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    _console().print(table)
