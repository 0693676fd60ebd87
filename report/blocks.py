"""The parts that a report is made of. A plain string is a paragraph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .language import Words


@dataclass(frozen=True)
class Table:
    """Its cells are values, which the page and each export write in their own way."""

    title: str
    header: list[str]
    formats: list[str]
    rows: list[list[Any]]
    labels: int = 1
    """How many of the first columns say what a row is."""
    is_grid: bool = False
    """Whether its cells lie between 0 and 1, and are shaded."""
    marked: set[tuple[int, int]] = field(default_factory=set)
    """Rows and columns."""

    def shown(self, words: Words) -> list[list[str]]:
        return [list(map(words.format_field, row, self.formats)) for row in self.rows]


@dataclass(frozen=True)
class Figure:
    title: str
    svg: str
    small: bool = False
    wide: bool = False
    subject: str = ""
    """What tells it from others of the same title. Its file's name always has it, however long that is."""

    @property
    def caption(self) -> str:
        return f"{self.title}: {self.subject}" if self.subject else self.title

    @property
    def name_parts(self) -> list[str]:
        return [self.title, *filter(None, [self.subject])]


@dataclass(frozen=True)
class Figures:
    each: list[Figure]


@dataclass(frozen=True)
class Terms:
    each: dict[str, str]


@dataclass(frozen=True)
class Mistake:
    detector: str
    emotion: str
    about: str
    text: str


@dataclass(frozen=True)
class Mistakes:
    each: list[Mistake]
    totals: list[tuple[str, str, int]]
    """For each detector and emotion, how many there are in all."""


@dataclass(frozen=True)
class Lead:
    """A sentence that stands out."""

    text: str


@dataclass(frozen=True)
class Quotable:
    text: str


@dataclass(frozen=True)
class Fold:
    """Closed until the reader opens it."""

    title: str
    blocks: Sequence["Block"]
    is_printed: bool = True

    def __bool__(self) -> bool:
        return any(self.blocks)


Block = str | Lead | Table | Figures | Terms | Mistakes | Quotable | Fold | None


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def table(
    words: Words, title: str, columns: str, rows: Iterable[Sequence[Any]], labels: int = 1
) -> Table | None:
    """`columns` are keys, each with any format after a colon. Those that stay empty are left out."""
    rows, keys = list(rows), [column.partition(":") for column in columns.split()]
    kept = [at for at in range(len(keys)) if any(row[at] is not None for row in rows)]
    header = [words(f"column.{keys[at][0]}") for at in kept]
    cells = [[row[at] for at in kept] for row in rows]
    labels = sum(at < labels for at in kept)
    return Table(title, header, [keys[at][2] for at in kept], cells, labels) if rows else None


def grid(title: str, corner: str, cells: dict[tuple[str, str], Any], form: str = ".2f") -> Table:
    """Rows and columns stand in the order in which they first appear."""
    down, across = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    rows = [[row, *(cells.get((row, column)) for column in across)] for row in down]
    return Table(title, [corner, *across], ["", *[form] * len(across)], rows, is_grid=True)


def exportable(blocks: Iterable[Block]) -> list[Table | Figure]:
    found: list[Table | Figure] = []
    for block in blocks:
        if isinstance(block, Fold):
            found += exportable(block.blocks)
        elif isinstance(block, Figures):
            found += block.each
        elif isinstance(block, Table):
            found.append(block)
    return found
