"""Which character separates the cells of a text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ...core.errors import UserError
from ..spec import Quoting
from .decoding import MAX_LINE_CHARACTERS
from .header import top_of, width
from .likeness import kind_of, most
from .rows import Numbered, Source

DELIMITERS = "\t;|,"
ONE_COLUMN = "\uffff"
"""A delimiter that no text holds."""
_ESCAPE = "\ufffe"
"""An escape character that no text holds, to mark a carriage return as text."""
csv.field_size_limit(MAX_LINE_CHARACTERS)


def has_line_feeds(source: Source, head: list[str]) -> bool:
    """Whether rows end in a line feed, and not in a carriage return alone."""
    return any(line[-1:] == "\n" for line in (head if source.dialect.columns else head[:1]))


def csv_reader(
    lines: Iterable[str],
    delimiter: str,
    quoting: Quoting,
    line_feeds: bool = False,
    strict: bool = True,
) -> Any:
    """Parses lines. With `line_feeds`, a lone carriage return is text: before Python 3.13, csv and
    pandas write it without quotes.
    """
    escape = "\\" if quoting == "backslash" else _ESCAPE
    if line_feeds:
        lines = (f"{line[:-1]}{escape}\r" if line[-1:] == "\r" else line for line in lines)
    return csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
        escapechar=escape,
        skipinitialspace=delimiter != " ",
        strict=strict,
    )


def top_rows(source: Source, head: list[str], delimiter: str) -> tuple[list[Numbered], list[int]]:
    """The first rows, read leniently, and the number of lines before each row."""
    quoting = source.dialect.quoting or "standard"
    reader = csv_reader(head, delimiter, quoting, has_line_feeds(source, head), strict=False)
    rows, lines_before = [], [0]
    with suppress(csv.Error):
        for row in enumerate(reader, 1):
            rows.append(row)
            lines_before.append(reader.line_num)
    return top_of(source, iter(rows)), lines_before


def named_delimiter(source: Source, head: list[str], must_fit: bool = False) -> str | None:
    """The one that gives the user's columns, or a header with a key column, if any does.

    `must_fit` also asks that the rows below bear the header out.
    """
    dialect = source.dialect
    if dialect.delimiter:
        return dialect.delimiter
    if dialect.columns and len(dialect.columns) == 1:
        return ONE_COLUMN
    fits: dict[str, bool] = {}
    for delimiter in DELIMITERS:
        rows = [cells for _, cells in top_rows(source, head, delimiter)[0]]
        if dialect.columns:
            size, plain = len(dialect.columns), [line.split(delimiter) for line in head]
            if any(len(cells) > 1 for cells in rows):
                fits[delimiter] = _fit(rows, size) or _fit(plain, size)
            continue
        if _is_rectangle(source, rows, delimiter):
            return delimiter
        searched = rows[:1] if dialect.header_row else rows
        keyed = [at for at, cells in enumerate(searched) if source.is_header(cells)]
        wide = [at for at in keyed if width(rows[at]) > 1 or (at == keyed[0] and len(rows[at]) > 1)]
        if wide:
            is_tabbed = must_fit and delimiter == "\t"
            fits[delimiter] = is_tabbed or _fit(rows[wide[0] + 1 :], width(rows[wide[0]]))
    fitting = [delimiter for delimiter, fit in fits.items() if fit]
    lone = [cells for _, cells in top_rows(source, head, ONE_COLUMN)[0]]
    if not fitting and any(map(source.has_key, lone[:1])):
        return ONE_COLUMN
    if "\t" in fitting and source.content.suffix in (".tsv", ".tab"):
        return "\t"
    if len(possible := fitting if must_fit else fitting or list(fits)) > 1:
        shown = " or ".join("tab" if each == "\t" else f"'{each}'" for each in possible)
        raise UserError(f"{source.name} may be separated by {shown}. Say which: --delimiter.")
    if possible:
        return possible[0]
    return ONE_COLUMN if not must_fit and any(map(source.has_key, lone)) else None


def _is_rectangle(source: Source, rows: list[Any], delimiter: str) -> bool:
    """Whether a .csv file starts with its header, and its first rows are of one length."""
    is_csv = source.content.suffix == ".csv" and delimiter in ",;"
    is_headed = len(rows) > 1 and source.is_header(rows[0])
    # One column is ONE_COLUMN, whose texts may hold a comma further down.
    return is_csv and is_headed and len(set(map(len, rows))) == 1 and len(rows[0]) > 1


def _fit(rows: list[Any], size: int) -> bool:
    return most([width(cells) <= size <= len(cells) for cells in rows if width(cells)])


def apparent_delimiter(head: list[str]) -> str | None:
    """The one that splits most lines alike, and not as punctuation does."""
    lines = [line.strip() for line in head if line.strip()]
    for delimiter in DELIMITERS:
        bare = re.compile(r"\t" if delimiter == "\t" else rf"\{delimiter}(?!\s|$)")
        counts = Counter(len(bare.findall(line)) for line in lines)
        ends = [line.split(delimiter) for line in lines]
        if any(count and times > len(lines) / 2 for count, times in counts.items()) or most(
            [len(c) > 1 and bool(kind_of(c[0].strip()) or kind_of(c[-1].strip())) for c in ends]
        ):
            return delimiter
    return None
