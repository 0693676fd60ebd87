"""Detecting the character that separates the cells of a text file, and parsing lines with it.

Throughout, `head` is the list of the file's first lines.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ...core.errors import UserError
from ...core.options import option
from ..spec import Quoting
from .cell_types import cell_type, is_majority
from .decoding import MAX_LINE_CHARACTERS
from .header import filled_width, take_top_rows
from .rows import NumberedRow, Source

DELIMITERS = "\t;|,"
ONE_COLUMN = "\uffff"
"""A delimiter that no text contains, so that each row is parsed as a single cell."""
_ESCAPE = "\ufffe"
"""An escape character that no text contains, to mark a carriage return as text."""
csv.field_size_limit(MAX_LINE_CHARACTERS)


def has_line_feeds(source: Source, head: list[str]) -> bool:
    """Return whether rows end in a line feed, rather than in a carriage return alone."""
    lines = head if source.dialect.columns else head[:1]
    return any(line.endswith("\n") for line in lines)


def csv_reader(
    lines: Iterable[str],
    delimiter: str,
    quoting: Quoting,
    line_feeds: bool = False,
    strict: bool = True,
) -> Any:
    """Return a `csv.reader` over lines.

    With `line_feeds`, a lone carriage return is text and does not end a row: before Python 3.13,
    csv and pandas write it without quotes.
    """
    escape = "\\" if quoting == "backslash" else _ESCAPE
    if line_feeds:
        lines = (f"{line[:-1]}{escape}\r" if line and line[-1] == "\r" else line for line in lines)
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar=escape,
        skipinitialspace=delimiter != " ",
        strict=strict,
    )


def parse_head(
    source: Source, head: list[str], delimiter: str
) -> tuple[list[NumberedRow], list[int]]:
    """Parse the first lines leniently.

    Returns:
        The top rows, and a list whose item `n - 1` is the number of lines before row `n`.
    """
    quoting = source.dialect.quoting or "standard"
    reader = csv_reader(head, delimiter, quoting, has_line_feeds(source, head), strict=False)
    rows = []
    lines_before = [0]
    with suppress(csv.Error):
        for row in enumerate(reader, 1):
            rows.append(row)
            lines_before.append(reader.line_num)
    return take_top_rows(source, iter(rows)), lines_before


def delimiter_from_header(source: Source, head: list[str], must_fit: bool = False) -> str | None:
    """Return the user's delimiter, or the one that gives their columns or a header with a key column.

    Args:
        source: The file.
        head: Its first lines.
        must_fit: Accept a delimiter only if the rows below are as wide as the header.

    Returns:
        The delimiter, `ONE_COLUMN` for a table of one column, or None if there is no such header.

    Raises:
        UserError: If several delimiters are equally plausible.
    """
    dialect = source.dialect
    if dialect.delimiter:
        return dialect.delimiter
    if dialect.columns and len(dialect.columns) == 1:
        return ONE_COLUMN
    rows_fit: dict[str, bool] = {}  # Has only the delimiters that are plausible at all.
    for delimiter in DELIMITERS:
        rows = _top_cells(source, head, delimiter)
        if dialect.columns:
            if any(len(cells) > 1 for cells in rows):
                width = len(dialect.columns)
                unquoted = [line.split(delimiter) for line in head]
                rows_fit[delimiter] = _most_have_width(rows, width) or _most_have_width(
                    unquoted, width
                )
            continue
        if _is_regular_csv(source, rows, delimiter):
            return delimiter
        index = _multi_column_header_index(source, rows)
        if index is not None:
            # Prose has no tabs, so a header that is split by them needs no confirmation.
            is_certain = must_fit and delimiter == "\t"
            width = filled_width(rows[index])
            rows_fit[delimiter] = is_certain or _most_have_width(rows[index + 1 :], width)
    return _choose_delimiter(source, head, rows_fit, must_fit)


def _choose_delimiter(
    source: Source, head: list[str], rows_fit: dict[str, bool], must_fit: bool
) -> str | None:
    """Choose among the plausible delimiters, given whether the rows fit the header under each."""
    fitting = [delimiter for delimiter, fits in rows_fit.items() if fits]
    unsplit_rows = _top_cells(source, head, ONE_COLUMN)
    if not fitting and unsplit_rows and source.has_key_column(unsplit_rows[0]):
        return ONE_COLUMN
    if "\t" in fitting and source.content.suffix in (".tsv", ".tab"):
        return "\t"
    possible = fitting if fitting or must_fit else list(rows_fit)
    if len(possible) > 1:
        names = ["tab" if delimiter == "\t" else f"'{delimiter}'" for delimiter in possible]
        raise UserError(
            f"{source.name} may be separated by {' or '.join(names)}. "
            f"Say which: {option('delimiter')}."
        )
    if possible:
        return possible[0]
    if not must_fit and any(map(source.has_key_column, unsplit_rows)):
        return ONE_COLUMN
    return None


def _top_cells(source: Source, head: list[str], delimiter: str) -> list[Sequence[Any]]:
    top_rows, _ = parse_head(source, head, delimiter)
    return [cells for _, cells in top_rows]


def _multi_column_header_index(source: Source, rows: list[Sequence[Any]]) -> int | None:
    """Return the index of the first row that could be a header and was split into several cells."""
    searched = rows[:1] if source.dialect.header_row else rows
    headers = [index for index, cells in enumerate(searched) if source.is_header(cells)]
    for index in headers:
        # Empty cells at the end count only in the first of them.
        width = len(rows[index]) if index == headers[0] else filled_width(rows[index])
        if width > 1:
            return index
    return None


def _is_regular_csv(source: Source, rows: list[Sequence[Any]], delimiter: str) -> bool:
    """Return whether a .csv file starts with its header, and its first rows have equal lengths."""
    is_csv = source.content.suffix == ".csv" and delimiter in ",;"
    starts_with_header = len(rows) > 1 and source.is_header(rows[0])
    # A single column must be read with ONE_COLUMN, as its texts may contain a comma further down.
    return is_csv and starts_with_header and len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def _most_have_width(rows: Sequence[Sequence[Any]], width: int) -> bool:
    """Return whether most non-empty rows have `width` cells, apart from empty ones at the end."""
    return is_majority(
        [filled_width(cells) <= width <= len(cells) for cells in rows if filled_width(cells)]
    )


def delimiter_from_content(head: list[str]) -> str | None:
    """Guess the delimiter from the lines alone, or return None if they look like prose."""
    lines = [line.strip() for line in head if line.strip()]
    for delimiter in DELIMITERS:
        if _splits_evenly(lines, delimiter) or _splits_off_values(lines, delimiter):
            return delimiter
    return None


def _splits_evenly(lines: list[str], delimiter: str) -> bool:
    """Return whether most lines have the delimiter equally often, not counting punctuation."""
    pattern = re.compile(r"\t" if delimiter == "\t" else rf"\{delimiter}(?!\s|$)")
    lines_by_count = Counter(len(pattern.findall(line)) for line in lines)
    return any(count and frequency > len(lines) / 2 for count, frequency in lines_by_count.items())


def _splits_off_values(lines: list[str], delimiter: str) -> bool:
    """Return whether the delimiter splits a number or an emotion off either end of most lines."""

    def has_value_at_an_end(cells: list[str]) -> bool:
        return len(cells) > 1 and bool(cell_type(cells[0].strip()) or cell_type(cells[-1].strip()))

    return is_majority([has_value_at_an_end(line.split(delimiter)) for line in lines])
