"""The parts that a report is made of. A plain string is a paragraph, and None is skipped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .language import Words


@dataclass(frozen=True)
class Table:
    """A table of unformatted values, which the page and each export format in their own way."""

    title: str
    header: list[str]
    formats: list[str]
    """For each column, a format spec of `Words`, or `prose` for long text that is to be wrapped."""
    rows: list[list[Any]]
    label_columns: int = 1
    """How many of the first columns identify a row."""
    is_grid: bool = False
    """Whether its cells lie between 0 and 1, and are shaded."""
    highlighted: set[tuple[int, int]] = field(default_factory=set)
    """The (row, column) of each cell that is printed in bold."""

    def formatted_rows(self, say: Words) -> list[list[str]]:
        """Return the cells as text in the reader's language."""
        return [list(map(say.format_field, row, self.formats)) for row in self.rows]


@dataclass(frozen=True)
class Figure:
    """An SVG image with a caption."""

    title: str
    svg: str
    small: bool = False
    wide: bool = False
    subject: str = ""
    """What distinguishes it from figures of the same title. A long title never cuts it from the
    file's name."""

    @property
    def caption(self) -> str:
        """The title and the subject."""
        return f"{self.title}: {self.subject}" if self.subject else self.title

    @property
    def name_parts(self) -> list[str]:
        """The parts of its file's name, which are shortened separately."""
        return [self.title, self.subject] if self.subject else [self.title]


@dataclass(frozen=True)
class Figures:
    """Figures that are laid out side by side."""

    figures: list[Figure]


@dataclass(frozen=True)
class Terms:
    """A glossary, from each term to its definition."""

    definitions: dict[str, str]


@dataclass(frozen=True)
class Mistake:
    """A text on which a detector was wrong about an emotion."""

    detector: str
    emotion: str
    description: str
    text: str


@dataclass(frozen=True)
class Mistakes:
    """A list of mistakes that the reader can filter by detector and emotion."""

    examples: list[Mistake]
    totals: list[tuple[str, str, int]]
    """Each detector and emotion, with its number of mistakes, listed or not."""


@dataclass(frozen=True)
class Lead:
    """A sentence that is printed in bold."""

    text: str


@dataclass(frozen=True)
class Quotable:
    """A passage for the reader to copy, such as a methods paragraph."""

    text: str


@dataclass(frozen=True)
class Collapsible:
    """Blocks that are hidden until the reader opens them. It is skipped if they are all empty."""

    title: str
    blocks: Sequence["Block"]
    is_printed: bool = True

    def __bool__(self) -> bool:
        return any(self.blocks)


Block = str | Lead | Table | Figures | Terms | Mistakes | Quotable | Collapsible | None


@dataclass(frozen=True)
class Section:
    """A heading with its blocks, which gets a link in the chapter's navigation."""

    title: str
    blocks: Sequence[Block]


def table(
    say: Words, title: str, columns: str, rows: Iterable[Sequence[Any]], label_columns: int = 1
) -> Table | None:
    """Build a table without the columns that are None throughout. Return None if it has no rows.

    Args:
        say: The reader's language.
        title: The caption.
        columns: Separated by spaces, as in "detector coverage:.1%". Each is the key of a header
            under `column.` in `words/`, with an optional format spec after a colon.
        rows: The cells' values.
        label_columns: How many of the first columns identify a row.
    """
    rows = list(rows)
    if not rows:
        return None
    kept = []
    header = []
    formats = []
    for index, column in enumerate(columns.split()):
        if any(row[index] is not None for row in rows):
            key, _, format_spec = column.partition(":")
            kept.append(index)
            header.append(say(f"column.{key}"))
            formats.append(format_spec)
    cells = [[row[index] for index in kept] for row in rows]
    kept_labels = sum(index < label_columns for index in kept)
    return Table(title, header, formats, cells, label_columns=kept_labels)


def grid(
    title: str, corner: str, cells: dict[tuple[str, str], Any], format_spec: str = ".2f"
) -> Table:
    """Build a shaded table from values keyed by (row, column), in order of first appearance."""
    row_names = list(dict.fromkeys(row for row, _ in cells))
    column_names = list(dict.fromkeys(column for _, column in cells))
    rows = [[row, *(cells.get((row, column)) for column in column_names)] for row in row_names]
    formats = ["", *[format_spec] * len(column_names)]
    return Table(title, [corner, *column_names], formats, rows, is_grid=True)


def exportable(blocks: Iterable[Block]) -> list[Table | Figure]:
    """Return the tables and figures among some blocks, at any depth, in the order of the page."""
    exports: list[Table | Figure] = []
    for block in blocks:
        if isinstance(block, Collapsible):
            exports += exportable(block.blocks)
        elif isinstance(block, Figures):
            exports += block.figures
        elif isinstance(block, Table):
            exports.append(block)
    return exports
