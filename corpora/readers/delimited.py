"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from ...core.corpus_spec import Quoting
from ...core.errors import UserError
from .decoding import TextFile
from .header import find_header, fitted
from .quoting import QuoteJudge
from .rows import Numbered, Rows, Source
from .separators import (
    DELIMITERS,
    apparent_delimiter,
    csv_reader,
    named_delimiter,
    top_rows,
)

_HEAD_LINES = 300
_BACKSLASHED = re.compile(r'\\"[^"\t\r\n,;|]')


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
        for number, line in enumerate(islice(file.lines(), skipped, None), skipped + 1):
            if '\\"' in line and not source.dialect.quoting and _BACKSLASHED.search(line):
                raise UserError(
                    f"{source.name}, line {number}: a backslash stands before a quote. If it escapes "
                    "that quote, pass --quoting backslash; else --quoting standard or none."
                )
            # Blanks after the last closing quote would count as a fault of quoting.
            yield _without_trailing_blanks(line) if '" ' in line else line

    spaced = bool(header.row) and head[skipped].count(f"{delimiter} ") == len(header.columns) - 1
    judge = QuoteJudge(source.name, header, delimiter, spaced)
    quoting = source.dialect.quoting or judge.quoting(lines)
    records = _records(lines(), judge, quoting, is_settled=bool(source.dialect.quoting))
    rows = fitted(source, header, islice(records, bool(header.row), None))
    return Rows(source, header.columns, rows, delimiter if delimiter in DELIMITERS else ",")


def _records(
    lines: Iterator[str], judge: QuoteJudge, quoting: Quoting, is_settled: bool
) -> Iterator[Numbered]:
    number, first_line, last_line = judge.header.row or 1, "", ""

    def refuse(problem: str) -> UserError:
        return UserError(f"{judge.name}, row {number}: {problem}")

    def watched() -> Iterator[str]:
        nonlocal first_line, last_line
        for line in lines:
            first_line, last_line = first_line or line, line
            yield line

    reader = csv_reader(watched(), judge.delimiter, quoting)
    lines_read, endings = 0, set()
    try:
        for cells in reader:
            if cells and len(endings) > 1:
                raise refuse(
                    "the row above does not end as the others do, so a line break in a text may "
                    "have split it.\nWrite the file with quotes around every text, or as Parquet."
                )
            if cells and last_line[-1] in "\r\n":
                endings.add(last_line[-1])
            if reader.line_num - lines_read > 1 and not is_settled and judge.swallows_rows(cells):
                judge.refuse(number)
            yield number, cells
            number, lines_read, first_line = number + 1, reader.line_num, ""
    except csv.Error:
        raise refuse(
            f"a quote is not closed, or text follows it: {first_line.strip()[:60]!r}.\n"
            'Double each quote inside a quoted text, as in "a ""b"" c", or pass --quoting none or backslash.'
        ) from None


def _without_trailing_blanks(line: str) -> str:
    row = line.rstrip("\r\n")
    bare = row.rstrip(" ")
    return bare + line[len(row) :] if bare.endswith('"') and not bare.endswith('""') else line
