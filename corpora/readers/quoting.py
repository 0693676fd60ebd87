"""Whether the quotes of a delimited file enclose its cells, or are a part of its texts.

Spreadsheets and libraries quote. Scripts and hands often do not, and then two stray quotes would
make one text of all the rows between them.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn

from ...core.corpus_spec import Quoting
from ...core.errors import UserError
from .header import Header
from .likeness import alike
from .separators import ONE_COLUMN, csv_reader

_DOUBLED = re.compile(r'""|"[^"]*(""[^"]*)+"')
_WITH_DELIMITER = re.compile(r'"[^"]*[,;][^"]*"')
_FEWEST_FOR_A_HABIT = 3


@dataclass
class _Quotes:
    """What the lines show, each read alone."""

    rows: int = 0
    opening: bool = False
    """A cell starts with one."""
    inner: bool = False
    """One stands in a cell that does not start with one, which a quoting writer never leaves."""
    escaped: bool = False
    """A cell is quoted in a way that hardly any text is."""
    enclosed: int = 0
    first_enclosed: int = 0
    just_commas_enclosed: bool = True
    """As in the tab-separated files of Excel."""


class QuoteJudge:
    def __init__(self, name: str, header: Header, delimiter: str, spaced: bool) -> None:
        """`spaced` says that a space follows each delimiter."""
        self.name, self.header, self.delimiter = name, header, delimiter
        self.separator = f"{delimiter} " if spaced else delimiter
        self.seen = [
            {cells[at] for _, cells in header.below if len(cells) > at} - {""}
            for at in range(len(header.columns))
        ]

    def quoting(self, lines: Callable[[], Iterator[str]]) -> Quoting:
        """`lines` start at the header, if there is one."""
        quotes = self._survey(lines())
        if not quotes or not quotes.opening:
            return "standard"
        if quotes.escaped:
            return self.refuse(quotes.first_enclosed) if quotes.inner else "standard"
        is_habit = quotes.enclosed and (
            self.delimiter in (",", ";", ONE_COLUMN)
            or (quotes.just_commas_enclosed and not quotes.inner)
            or quotes.enclosed >= max(_FEWEST_FOR_A_HABIT, quotes.rows / 2)
        )
        stray, spanning = self._parse(lines())
        if stray and not is_habit:
            return "none"
        if stray or spanning:
            self.refuse(stray or spanning)
        if quotes.enclosed and quotes.inner:
            return self.refuse(quotes.first_enclosed) if is_habit else "none"
        return (
            self.refuse(quotes.first_enclosed) if quotes.enclosed and not is_habit else "standard"
        )

    def refuse(self, row: int) -> NoReturn:
        raise UserError(
            f"{self.name}, row {row}: its quotes may enclose a text, or be a part of one or two.\n"
            "Pass --quoting standard if they enclose, or --quoting none if each line is a row."
        )

    def _survey(self, lines: Iterator[str]) -> _Quotes | None:
        """None as soon as a line can only have come from a writer that quotes."""
        found, size, is_open = _Quotes(), len(self.header.columns), False
        for number, line in enumerate(lines, self.header.row or 1):
            found.rows += not line.isspace()
            if '"' not in line:
                found.just_commas_enclosed &= "," not in line
                continue
            cells = [cell.strip() for cell in line.split(self.delimiter)]
            if any(cells[size:]) or (len(cells) < size and line.count('"') % 2):
                return None
            for cell in (cell for cell in cells if '"' in cell):
                found.opening |= cell[0] == '"'
                found.inner |= cell[0] != '"' and not is_open
                if len(cell) > 1 and cell[0] == cell[-1] == '"':
                    if number == self.header.row:
                        return None
                    is_alone = size == 1 and _WITH_DELIMITER.fullmatch(cell)
                    found.escaped |= bool(_DOUBLED.fullmatch(cell) or is_alone)
                    found.enclosed += 1
                    found.first_enclosed = found.first_enclosed or number
                    found.just_commas_enclosed &= "," in cell
                is_open ^= cell.count('"') % 2 == 1
        return found

    def _parse(self, lines: Iterator[str]) -> tuple[int, int]:
        """The first row that quoting would break, and the first whose lines could be rows."""
        number, spanning = (self.header.row or 1) - 1, 0
        try:
            for cells in csv_reader(lines, self.delimiter, "standard"):
                number += 1
                for cell in (cell for cell in cells if "\n" in cell or "\r" in cell):
                    if self.swallows_rows(cells):
                        return number, spanning
                    if len(cells) == 1 or self._splits(cell):
                        spanning = spanning or number
        except csv.Error:
            return number + 1, spanning
        return 0, spanning

    def _splits(self, text: str) -> bool:
        is_punctuation = self.separator in ",;"
        return bool(re.search(re.escape(self.separator) + "(?! )" * is_punctuation, text))

    def swallows_rows(self, cells: list[str]) -> bool:
        """Whether a text's lines start or end with what the columns around it hold."""
        for place, cell in enumerate(cells):
            pieces = re.split(r"\r\n?|\n", cell)
            if len(pieces) == 1 or self.separator not in cell:
                continue
            after = len(self.seen) - place - 1
            for at, piece in enumerate(pieces):
                parts = piece.split(self.separator)
                starts = enumerate(parts[:place]) if at and len(parts) > place else ()
                has_end = at < len(pieces) - 1 and len(parts) > after > 0
                ends = enumerate(parts[-after:], place + 1) if has_end else ()
                if any(self._belongs(part, cells, column) for column, part in (*starts, *ends)):
                    return True
        return False

    def _belongs(self, part: str, cells: list[str], column: int) -> bool:
        if column >= min(len(cells), len(self.seen)):
            return False
        own = cells[column]
        return bool(part) and (part == own or part in self.seen[column] or alike(part, own))
