"""Reading CSV and TSV files."""

import csv
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ...core.errors import UserError
from ...core.options import option
from ..spec import Quoting
from .bookmark import Bookmark
from .decoding import TextFile
from .delimiters import (
    DELIMITERS,
    ONE_COLUMN,
    csv_reader,
    delimiter_from_content,
    delimiter_from_header,
    has_line_feeds,
    parse_head,
)
from .header import Header, align_rows, find_header
from .quoting import detect_quoting
from .rows import NumberedRow, Rows, Source

_HEAD_LINES = 300


class _Syntax(NamedTuple):
    """How a file's lines are parsed into cells."""

    delimiter: str
    quoting: Quoting
    line_feeds: bool
    may_be_from_r: bool = False


def read_head(file: TextFile) -> list[str]:
    """Return the first lines of a file, from which its layout is detected."""
    return list(islice(file.lines(), _HEAD_LINES + (file.source.dialect.header_row or 0)))


def read_delimited(source: Source) -> Rows:
    """Read a CSV or TSV file, detecting its encoding, delimiter, header and quoting."""
    file = TextFile(source)
    head = read_head(file)
    delimiter = delimiter_from_header(source, head) or delimiter_from_content(head) or ","
    return read_table(file, head, delimiter)


def read_table(file: TextFile, head: list[str], delimiter: str) -> Rows:
    """Read a text file whose delimiter is known. `head` is the result of `read_head`."""
    source = file.source
    top_rows, lines_before = parse_head(source, head, delimiter)
    header = find_header(source, top_rows)
    lines_above_header = lines_before[header.row - 1] if header.row else 0

    def lines(after: Bookmark | None) -> Iterator[str]:
        return file.lines(after) if after else islice(file.lines(), lines_above_header, None)

    is_csv = delimiter in ",;" or (delimiter == ONE_COLUMN and source.content.suffix == ".csv")
    if source.dialect.quoting:
        quoting = source.dialect.quoting
    elif is_csv:
        quoting = "standard"
    else:
        quoting = detect_quoting(source, header, delimiter, lines)
    syntax = _Syntax(delimiter, quoting, has_line_feeds(source, head))
    if header.row and source.dialect.format != "none":
        _, names = next(_parse_rows(source, header, lines(None), header.row, syntax), (0, []))
        quotes_every_name = all(f'"{name}"' in head[lines_above_header] for name in names)
        syntax = syntax._replace(may_be_from_r=quotes_every_name)

    def rows(after: Bookmark | None) -> Iterator[NumberedRow]:
        first_number = after.last_row + 1 if after else header.row or 1
        parsed = _parse_rows(source, header, lines(after), first_number, syntax)
        if header.row and not after:
            parsed = islice(parsed, 1, None)
        return align_rows(source, header, parsed)

    # Whether a short row is padded or refused depends on the first complete one.
    complete_row, _ = header.first_complete_row
    file.allow_resuming(header.columns, header.row, lines_above_header, complete_row, syntax)
    return Rows(
        source,
        header.columns,
        rows(None),
        delimiter=delimiter if delimiter in DELIMITERS else ",",
        appended=source.start and rows(source.start),
    )


def _parse_rows(
    source: Source, header: Header, lines: Iterator[str], number: int, syntax: _Syntax
) -> Iterator[NumberedRow]:
    """Parse lines strictly, as the rows from `number` on. A broken quote is refused with its row."""
    first_line = last_line = ""  # Of the row that is being parsed.

    def tracked_lines() -> Iterator[str]:
        nonlocal first_line, last_line
        for line in lines:
            first_line = first_line or line
            last_line = line
            # Spaces after the last closing quote would count as a quoting error.
            yield _strip_spaces_after_quote(line) if " " in line[-3:] else line

    delimiter, quoting, line_feeds, may_be_from_r = syntax
    text_indices = [i for i, name in enumerate(header.columns) if source.is_text_column(name)]
    try:
        for cells in csv_reader(tracked_lines(), delimiter, quoting, line_feeds):
            if may_be_from_r and "NA" in cells and '"NA"' not in first_line + last_line:
                # R quotes every string, so a bare NA is a missing text.
                cells = [
                    None if index in text_indices and cell == "NA" else cell
                    for index, cell in enumerate(cells)
                ]
            yield number, cells
            number += 1
            first_line = ""
        source.end.last_row = number - 1
    except csv.Error:
        raise UserError(
            f"{source.name}, row {number}: a quote is not closed, or text follows it: "
            f"{first_line.strip()[:60]!r}.\n"
            'Double each quote inside a quoted text, as in "a ""b"" c". '
            f"If quotes are plain text, pass {option('quoting', 'none')}; "
            f"if a backslash escapes them, {option('quoting', 'backslash')}."
        ) from None


def _strip_spaces_after_quote(line: str) -> str:
    """Remove the spaces between a line's last closing quote and its line ending."""
    content = line.rstrip("\r\n")
    stripped = content.rstrip(" ")
    if stripped.endswith('"') and not stripped.endswith('""'):
        return stripped + line[len(content) :]
    return line
