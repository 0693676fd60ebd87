"""CSV and TSV."""

import csv
from collections.abc import Iterator
from itertools import islice

from ...core.errors import UserError
from ..spec import Quoting
from .decoding import TextFile
from .header import Header, find_header, fitted
from .quoting import quoting_of
from .rows import Numbered, Rows, Source
from .separators import (
    DELIMITERS,
    ONE_COLUMN,
    apparent_delimiter,
    csv_reader,
    has_line_feeds,
    named_delimiter,
    top_rows,
)

_HEAD_LINES = 300


def head_of(file: TextFile) -> list[str]:
    return list(islice(file.lines(), _HEAD_LINES + (file.source.dialect.header_row or 0)))


def read_delimited(source: Source) -> Rows:
    file = TextFile(source)
    head = head_of(file)
    return read_table(file, head, named_delimiter(source, head) or apparent_delimiter(head) or ",")


def read_table(file: TextFile, head: list[str], delimiter: str) -> Rows:
    source = file.source
    top, lines_before = top_rows(source, head, delimiter)
    header = find_header(source, top)
    skipped = lines_before[header.row - 1] if header.row else 0

    def lines() -> Iterator[str]:
        return islice(file.lines(), skipped, None)

    is_csv = delimiter in ",;" or (delimiter == ONE_COLUMN and source.content.suffix == ".csv")
    quoting = source.dialect.quoting or (
        "standard" if is_csv else quoting_of(source.name, header, delimiter, lines)
    )
    records = _records(source, header, lines(), head, delimiter, quoting)
    rows = fitted(source, header, islice(records, bool(header.row), None))
    return Rows(source, header.columns, rows, delimiter if delimiter in DELIMITERS else ",")


def _records(
    source: Source,
    header: Header,
    lines: Iterator[str],
    head: list[str],
    delimiter: str,
    quoting: Quoting,
) -> Iterator[Numbered]:
    """Parses strictly, and refuses a broken quote with its row."""
    first_line = last_line = ""

    def watched() -> Iterator[str]:
        nonlocal first_line, last_line
        for line in lines:
            first_line, last_line = first_line or line, line
            # Blanks after the last closing quote would count as a fault of quoting.
            yield _without_trailing_blanks(line) if '" ' in line else line

    number, may_be_from_r = header.row or 1, False
    text_places = [at for at, name in enumerate(header.columns) if source.is_text_column(name)]
    try:
        for cells in csv_reader(watched(), delimiter, quoting, has_line_feeds(source, head)):
            if number == header.row:
                quotes_all = all(f'"{name}"' in first_line for name in cells)
                may_be_from_r = quotes_all and source.dialect.format != "none"
            elif may_be_from_r and "NA" in cells and '"NA"' not in first_line + last_line:
                # R quotes every string, so a bare NA is a missing text.
                cells = [
                    None if at in text_places and c == "NA" else c for at, c in enumerate(cells)
                ]
            yield number, cells
            number, first_line = number + 1, ""
    except csv.Error:
        raise UserError(
            f"{source.name}, row {number}: a quote is not closed, or text follows it: "
            f"{first_line.strip()[:60]!r}.\nDouble each quote inside a quoted text, as in "
            '"a ""b"" c". If quotes are plain text, pass --quoting none; if a backslash escapes '
            "them, --quoting backslash."
        ) from None


def _without_trailing_blanks(line: str) -> str:
    row = line.rstrip("\r\n")
    bare = row.rstrip(" ")
    return bare + line[len(row) :] if bare.endswith('"') and not bare.endswith('""') else line
