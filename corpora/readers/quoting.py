"""Whether the quotes of a tab-separated file enclose its cells, or are a part of its texts.

Scripts often write such files without quoting, and two stray quotes would then make one text of all
the rows between them. CSV needs no such check: it follows RFC 4180.
"""

import csv
import re
from collections.abc import Callable, Iterator

from ...core.errors import UserError
from ..spec import Quoting
from .header import Header
from .separators import csv_reader

_QUOTED = re.compile(r'"[^"]*(""[^"]*)*"')
_FEWEST_FOR_A_HABIT = 3


def quoting_of(
    name: str, header: Header, delimiter: str, lines: Callable[[], Iterator[str]]
) -> Quoting:
    """Returns the one quoting that fits the lines, which start at the header if there is one."""
    size, rows, enclosed, first_row, first_broken = len(header.columns), 0, 0, 0, 0
    has_doubled = has_bare = has_broken = has_needless = is_open = False
    for number, line in enumerate(lines(), header.row or 1):
        rows += not line.isspace()
        if '"' not in line:
            continue
        cells = [cell.strip() for cell in line.split(delimiter)]
        if any(cells[size:]) or (len(cells) < size and line.count('"') % 2):
            return "standard"  # This line is no row by itself.
        for cell in (cell for cell in cells if '"' in cell):
            is_quoted = bool(_QUOTED.fullmatch(cell))
            if is_quoted and number == header.row:
                return "standard"
            first_row = first_row or number * (cell[0] == '"')
            first_broken = first_broken or number * (cell[0] == '"' and not is_quoted)
            enclosed += len(cell) > 1 and cell[0] == cell[-1] == '"'
            has_doubled |= is_quoted and '""' in cell
            has_needless |= is_quoted and "," not in cell  # Excel quotes a comma even here.
            has_broken |= not is_quoted
            has_bare |= cell[0] != '"' and not is_open  # A writer that quotes never leaves one.
            is_open ^= cell.count('"') % 2 == 1

    is_habit = has_doubled or enclosed >= max(_FEWEST_FOR_A_HABIT, rows / 2)
    if not first_row or (has_doubled and not has_bare):
        return "standard"
    if not has_broken and (is_habit or not has_needless):
        return "standard"
    if has_broken and not is_habit and (has_bare or _are_stray(lines(), delimiter, size)):
        return "none"
    raise UserError(
        f"{name}, row {first_broken or first_row}: its quotes may enclose a text, or be a part "
        "of one or two.\n"
        "Pass --quoting standard if they enclose, or --quoting none if each line is a row."
    )


def _are_stray(lines: Iterator[str], delimiter: str, size: int) -> bool:
    """Whether the quotes do not pair up, or would take a whole row into a cell."""
    try:
        cells = (cell for row in csv_reader(lines, delimiter, "standard") for cell in row)
        inner = (line for cell in cells for line in cell.split("\n")[1:-1])
        return any(line.count(delimiter) == size - 1 > 0 for line in inner)
    except csv.Error:
        return True
