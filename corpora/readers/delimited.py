"""CSV and TSV."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...core.corpus_spec import SourceFile
from ...core.errors import UserError
from .decoding import MAX_LINE_CHARACTERS, encoding_of, lines
from .rows import HEADER_SEARCH_ROWS, Numbered, Rows, has_key, under_header

_DELIMITERS = ",;\t|"
_ONE_COLUMN = "\x1f"
csv.field_size_limit(MAX_LINE_CHARACTERS)


def read_delimited(path: Path, source: SourceFile, key_columns: list[str]) -> Rows:
    encoding = source.encoding or encoding_of(path)
    top = list(islice((line for line in lines(path, encoding) if line.strip()), HEADER_SEARCH_ROWS))
    delimiter = source.delimiter or sniffed_delimiter(top, key_columns)
    quoted = delimiter not in ("\t", _ONE_COLUMN) or _is_quoted(path, encoding, delimiter)
    grid = _records(path, lines(path, encoding), delimiter, quoted)
    if source.columns:
        grid = chain([(0, source.columns)], grid)
    columns, rows = under_header(str(path), grid, key_columns)
    return Rows(str(path), columns, rows, delimiter if delimiter in _DELIMITERS else ",")


def sniffed_delimiter(top: list[str], key_columns: list[str]) -> str:
    """Read off the header alone: the commas and quotes in texts would mislead any sniffer."""
    splits = [
        (cells, delimiter)
        for line in top
        for delimiter in _DELIMITERS
        if len(cells := next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))) > 1
    ]
    for cells, delimiter in splits:
        if has_key(cells, key_columns):
            return delimiter
    if not any(has_key([line.strip().strip('"')], key_columns) for line in top):
        with suppress(csv.Error):
            return csv.Sniffer().sniff("".join(top)[:5000], _DELIMITERS).delimiter
        return splits[0][1] if splits else ","
    return _ONE_COLUMN


def _is_quoted(path: Path, encoding: str, delimiter: str) -> bool:
    """Spreadsheets quote in TSV; scripts often do not, and then a quote is a part of the text."""
    try:
        for _ in _records(path, lines(path, encoding), delimiter, quoted=True):
            pass
    except UserError:
        return False
    return True


def _records(
    path: Path, content: Iterable[str], delimiter: str, quoted: bool
) -> Iterator[Numbered]:
    options: dict[str, Any] = {"quoting": csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE}
    # Blanks after the last closing quote would count as a fault of quoting.
    tidy = (_without_trailing_blanks(line) if '" ' in line else line for line in content)
    reader = csv.reader(tidy, delimiter=delimiter, strict=True, skipinitialspace=True, **options)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        raise UserError(
            f"{path}, row {number + 1}: a quote is not closed, or text follows it ({error}).\n"
            'Inside a quoted text, write each quote twice: "she said ""no""".'
        ) from None


def _without_trailing_blanks(line: str) -> str:
    bare = line.rstrip()
    return bare + "\n" if bare.endswith('"') and not bare.endswith('""') else line
