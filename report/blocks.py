"""The parts that a report is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from ..core.wording import TOO_FEW

Frames = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Table:
    title: str
    cells: list[list[str]]
    """The header, then the rows."""


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str
    small: bool = False


@dataclass(frozen=True)
class Section:
    title: str
    about: str
    figures: list[Figure] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)


def shown(value: Any, digits: int = 3) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.{0 if isinstance(value, int) or abs(value) >= 100 else digits}f}"
    return ", ".join(value) if isinstance(value, list) else str(value)


def with_interval(row: dict[str, Any], metric: str, digits: int = 3) -> str:
    if row[metric] is None:
        return shown(None)
    point, low, high = (shown(row[metric + end], digits) for end in ("", "_low", "_high"))
    return f"{point} ({TOO_FEW})" if row[f"{metric}_low"] is None else f"{point} ({low}, {high})"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Table]:
    """No table, if there are no rows; and no column that is empty throughout."""
    rows = list(rows)
    filled = [n for n in range(len(header)) if any(row[n] is not None for row in rows)]
    cells = [[shown(row[n]) for n in filled] for row in [header, *rows]]
    return [Table(title, cells)] if rows else []


def frame_table(title: str, frame: pl.DataFrame, *columns: str) -> list[Table]:
    columns = columns or tuple(frame.columns)
    return table(title, [name.replace("_", " ") for name in columns], frame.select(columns).rows())
