"""Finding the header in a grid of cells, and aligning the rows below with it."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NoReturn

from ...core.errors import EmptyFile, UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import count_of
from ..table import missing_key_message
from .cell_types import cell_type
from .rows import BLANKS, NumberedRow, Rows, Source, cell_text, check_columns, is_empty

TOP_ROWS = 50
"""How many rows are inspected to detect a file's layout."""
_MIN_WORDS_IN_A_TEXT = 5


@dataclass(frozen=True)
class Header:
    """A table's column names, and where they were found."""

    columns: list[str]
    row: int
    """The header's row number, or 0 if the file has none and the names come from the user."""
    first_data_rows: list[NumberedRow]

    @property
    def first_complete_row(self) -> NumberedRow:
        """The first of those rows that has a cell for each column, or else an empty row 0."""
        complete = (row for row in self.first_data_rows if len(row[1]) >= len(self.columns))
        return next(complete, (0, []))


def take_top_rows(source: Source, grid: Iterator[NumberedRow]) -> list[NumberedRow]:
    """Consume and return the first non-empty rows, from the user's header row if one is given."""
    start = source.dialect.header_row or 1
    rows = ((number, cells) for number, cells in grid if number >= start and not is_empty(cells))
    return list(islice(rows, TOP_ROWS))


def read_grid(source: Source, grid: Iterator[NumberedRow]) -> Rows:
    """Find the header among rows of cells, and return the rows below it."""
    header = find_header(source, take_top_rows(source, grid))
    data_rows = chain(header.first_data_rows, grid)
    return Rows(source, header.columns, align_rows(source, header, data_rows))


def find_header(source: Source, top_rows: list[NumberedRow]) -> Header:
    """Return the header that the user's options give, or else the row that names a key column."""
    if not top_rows:
        raise EmptyFile(f"{source.name} is empty.")
    if source.dialect.columns:
        return _header_from_names(source, list(source.dialect.columns), top_rows)
    index = 0 if source.dialect.header_row else _header_index(source, top_rows)
    number, cells = top_rows[index]
    if index:
        source.notices.append(f"row {number} is the header, and the rows above it are left out")
    names = _stripped_texts(cells[: filled_width(cells)])
    columns = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    check_columns(source.name, columns)
    return Header(columns, number, top_rows[index + 1 :])


def filled_width(cells: Sequence[Any]) -> int:
    """Return the number of cells in a row, not counting the empty ones at its end."""
    filled = (position for position, cell in enumerate(cells, 1) if not is_empty([cell]))
    return max(filled, default=0)


def _stripped_texts(cells: Sequence[Any]) -> list[str]:
    return [(cell_text(cell) or "").strip(BLANKS) for cell in cells]


def _header_from_names(source: Source, columns: list[str], top_rows: list[NumberedRow]) -> Header:
    """Use the user's column names, and skip the first row if it holds the same names."""
    check_columns(source.name, columns)
    number, cells = top_rows[0]
    first_row = [normalize_name(cell_text(cell) or "") for cell in cells]
    if first_row == [normalize_name(column) for column in columns]:
        return Header(columns, number, top_rows[1:])
    return Header(columns, 0, top_rows)


def _header_index(source: Source, top_rows: list[NumberedRow]) -> int:
    """Return the index of the first row that could be the header, unless a wider one could too."""
    rows = [cells for _, cells in top_rows]
    widths = [filled_width(cells) for cells in rows]
    candidates = [index for index, cells in enumerate(rows) if source.has_key_column(cells)]
    if not candidates:
        candidates = [index for index, cells in enumerate(rows) if source.is_header(cells)]
    if not candidates:
        start = next((index for index, width in enumerate(widths) if width > 1), 0)
        _refuse_missing_key(source, [cells[: widths[start]] for cells in rows[start : start + 2]])
    first = candidates[0]
    wider = [index for index in candidates if widths[index] > widths[first]]
    if wider:
        first_number, _ = top_rows[first]
        wider_number, _ = top_rows[wider[0]]
        raise UserError(
            f"{source.name}: row {first_number} or row {wider_number} could be the header. "
            f"Say which: {option('header_row')}."
        )
    return first


def _starts_with_data(rows: list[Sequence[Any]]) -> bool:
    """Return whether the first row holds values rather than column names."""
    for first, last in zip(rows[0], rows[-1], strict=False):
        if cell_type(first) and cell_type(first) == cell_type(last):
            return True
    # A long cell is a text, unless it is worded as a survey's question.
    texts = ((cell_text(cell) or "").strip() for cell in rows[0])
    return any(
        len(text.split()) >= _MIN_WORDS_IN_A_TEXT and not text.endswith(("?", ":"))
        for text in texts
    )


def _refuse_missing_key(source: Source, rows: list[Sequence[Any]]) -> NoReturn:
    """Raise the error for a table in which no row names a key column, given its first two rows."""
    cells = _stripped_texts(rows[0])
    plain_text_advice = ""
    if source.content.suffix == ".txt":
        plain_text_advice = f"\nFor one text a line, pass {option('columns', ['text'])}."
    if not _starts_with_data(rows):
        problem = missing_key_message(source.name, source.key_columns, cells)
        raise UserError(
            f"{problem} If it has no header, name them with {option('columns')}.{plain_text_advice}"
        )
    raise UserError(
        f"{source.name} seems to have no header. Name its columns in order, as in "
        f"{option('columns', _suggest_names(cells)[:20])}. "
        f"If it has one, pass {option('text_column')}.{plain_text_advice}"
    )


def _suggest_names(cells: list[str]) -> list[str]:
    """Name the longest cell `text`, the first other one `label`, and the rest by position."""
    text_index = cells.index(max(cells, key=len))
    label_index = 1 if text_index == 0 else 0
    names = {text_index: "text", label_index: "label"}
    return [names.get(index, f"c{index + 1}") for index in range(len(cells))]


def align_rows(
    source: Source, header: Header, grid: Iterator[NumberedRow]
) -> Iterator[NumberedRow]:
    """Yield the rows with exactly one cell for each column, and refuse any that cannot have that.

    Empty surplus cells are dropped, and a row that only lacks its last cells is padded. A repeat of
    the header, as in concatenated files, is skipped.
    """
    width = len(header.columns)
    repeated_header = header.columns if width > 1 else None
    _, complete_row = header.first_complete_row
    padded_numbers = array("q")
    for number, cells in grid:
        if len(cells) == width:
            if cells != repeated_header:
                yield number, cells
        elif len(cells) > width and is_empty(cells[width:]):
            yield number, cells[:width]
        elif is_empty(cells):
            continue
        elif len(cells) < width and _lacks_only_last_cells(cells, complete_row, width):
            padded_numbers.append(number)
            yield number, [*cells, *[None] * (width - len(cells))]
        else:
            excerpt = " | ".join(cell_text(cell) or "" for cell in cells)[:100]
            raise UserError(
                f"{source.name}, row {number}: {count_of(len(cells), 'cell')} for "
                f"{count_of(width, 'column')}: {excerpt!r}.\n"
                "Each column needs a name in the header, and in CSV a text that holds the delimiter "
                "or a line break needs double quotes around it."
            )
    if padded_numbers:
        source.notices.append(_padding_notice(padded_numbers))


def _padding_notice(numbers: Sequence[int]) -> str:
    if len(numbers) == 1:
        subject = "1 row ends early, and its"
    else:
        subject = f"{len(numbers):,} rows end early, and their"
    return f"{subject} last cells are read as empty (row {', '.join(map(str, numbers[:10]))})"


def _lacks_only_last_cells(cells: Sequence[Any], complete_row: Sequence[Any], width: int) -> bool:
    """Return whether a short row is safe to pad.

    It is not if it may be the rest of a broken text, lack an earlier cell, or use another delimiter.
    """
    if re.fullmatch(r"[-+=| ]{3,}", "".join(map(str, cells))):
        return False  # The rule under the header of a printed table.
    other_delimiters = re.findall(r"\t|[;|](?=\w)", str(cells[-1]))
    if len(other_delimiters) == width - len(cells):
        return False
    return all(
        cell_type(str(cell).strip()) == cell_type(str(reference).strip())
        for cell, reference in zip(cells, complete_row, strict=False)
        if cell and reference
    )
