"""Detecting whether the quotes in a tab-separated file enclose cells or belong to the texts.

Scripts often write such files without quoting, and two stray quotes would then merge all the rows
between them into one text. CSV needs no such check: it follows RFC 4180.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from ...core.errors import UserError
from ...core.options import option
from ..spec import Quoting
from .bookmark import Bookmark
from .delimiters import csv_reader
from .header import Header
from .rows import Source

_WELL_QUOTED = re.compile(r'"[^"]*(""[^"]*)*"')
_MIN_ENCLOSED_CELLS = 3


@dataclass
class _QuoteEvidence:
    """What the cells that contain a quote reveal about the program that wrote a file."""

    rows: int = 0
    enclosed_cells: int = 0
    """How many cells both start and end with a quote."""
    first_opening_row: int = 0
    """The first row in which a cell starts with a quote, or 0."""
    first_malformed_row: int = 0
    """The first row in which such a cell is not well quoted, or 0."""
    has_doubled_quote: bool = False
    has_needless_quotes: bool = False
    has_malformed_cell: bool = False
    has_bare_quote: bool = False
    """Whether an unquoted cell contains a quote, which a program that quotes would never write."""
    is_inside_quotes: bool = False
    is_conclusive: bool = False
    """Whether a line has proved that the quoting is standard."""

    def add(self, cell: str, number: int, is_well_quoted: bool) -> None:
        """Record a cell that contains a quote, from the row with this number."""
        if cell[0] == '"':
            self.first_opening_row = self.first_opening_row or number
            if not is_well_quoted:
                self.first_malformed_row = self.first_malformed_row or number
            if len(cell) > 1 and cell[-1] == '"':
                self.enclosed_cells += 1
        elif not self.is_inside_quotes:
            self.has_bare_quote = True
        if is_well_quoted:
            self.has_doubled_quote |= '""' in cell
            self.has_needless_quotes |= "," not in cell  # Excel quotes a comma even between tabs.
        else:
            self.has_malformed_cell = True
        if cell.count('"') % 2:
            self.is_inside_quotes = not self.is_inside_quotes

    @property
    def is_systematic(self) -> bool:
        """Whether the quotes are too regular to be punctuation."""
        is_frequent = self.enclosed_cells >= max(_MIN_ENCLOSED_CELLS, self.rows / 2)
        return self.has_doubled_quote or is_frequent

    @property
    def shows_standard_quoting(self) -> bool:
        """Whether standard quoting is the only plausible reading, or makes no difference."""
        if not self.first_opening_row or (self.has_doubled_quote and not self.has_bare_quote):
            return True
        return not self.has_malformed_cell and (self.is_systematic or not self.has_needless_quotes)


def detect_quoting(
    source: Source,
    header: Header,
    delimiter: str,
    lines: Callable[[Bookmark | None], Iterator[str]],
) -> Quoting:
    """Return the quoting that fits a file, and refuse the file if both kinds do.

    Args:
        source: The file.
        header: Its header.
        delimiter: Its delimiter.
        lines: Returns its lines afresh: those after a bookmark, or else from the header on.
    """
    start = source.start
    earlier: dict[str, Any] = start.quote_evidence if start else {}
    evidence = _QuoteEvidence(**earlier)
    if not evidence.is_conclusive:
        first_number = start.last_row + 1 if start else header.row or 1
        _gather_evidence(evidence, enumerate(lines(start), first_number), header, delimiter)
    source.end.quote_evidence = asdict(evidence)

    if evidence.is_conclusive or evidence.shows_standard_quoting:
        return "standard"
    may_be_unquoted = evidence.has_malformed_cell and not evidence.is_systematic
    if may_be_unquoted and (
        evidence.has_bare_quote or _has_stray_quotes(lines(None), delimiter, len(header.columns))
    ):
        return "none"
    row = evidence.first_malformed_row or evidence.first_opening_row
    raise UserError(
        f"{source.name}, row {row}: its quotes may enclose a text, or be a part of one or two.\n"
        f"Pass {option('quoting', 'standard')} if they enclose, "
        f"or {option('quoting', 'none')} if each line is a row."
    )


def _gather_evidence(
    evidence: _QuoteEvidence, lines: Iterator[tuple[int, str]], header: Header, delimiter: str
) -> None:
    """Add what numbered lines show to the evidence, until it is conclusive."""
    width = len(header.columns)
    for number, line in lines:
        evidence.rows += not line.isspace()
        if '"' not in line:
            continue
        cells = [cell.strip() for cell in line.split(delimiter)]
        if any(cells[width:]) or (len(cells) < width and line.count('"') % 2):
            evidence.is_conclusive = True  # Without quoting, this line would not be a valid row.
            return
        for cell in cells:
            if '"' not in cell:
                continue
            is_well_quoted = bool(_WELL_QUOTED.fullmatch(cell))
            if is_well_quoted and number == header.row:
                evidence.is_conclusive = True
                return
            evidence.add(cell, number, is_well_quoted)


def _has_stray_quotes(lines: Iterator[str], delimiter: str, width: int) -> bool:
    """Return whether the quotes do not pair up, or would enclose a whole row in one cell."""
    try:
        cells = (cell for row in csv_reader(lines, delimiter, "standard") for cell in row)
        enclosed_lines = (line for cell in cells for line in cell.split("\n")[1:-1])
        return any(width > 1 and line.count(delimiter) == width - 1 for line in enclosed_lines)
    except csv.Error:
        return True
