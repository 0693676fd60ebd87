"""Reading .txt files: a chat log, a table, fastText's labelled lines, or one text on each line."""

import re
from collections.abc import Iterator

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ..formats.logs import parse_messages, recognise_log
from ..formats.spec import ExportFormat
from ..table import USUAL_ID_NAMES, USUAL_LABEL_NAMES
from .bookmark import Bookmark
from .cell_types import cell_type, is_majority
from .decoding import TextFile
from .delimited import read_head, read_table
from .delimiters import ONE_COLUMN, delimiter_from_content, delimiter_from_header
from .rows import NumberedRow, Rows, Source

_FASTTEXT_LABELS = re.compile(r"\s*((?:__label__\S+\s*)*)")
_MAX_WORDS_IN_A_HEADER = 4


def read_text(source: Source) -> Rows:
    """Read a .txt file in the layout that the options or its first lines show."""
    file = TextFile(source)
    head = read_head(file)
    columns = source.dialect.columns
    log_format = None if columns else recognise_log(source.formats, head)
    if log_format:
        return _read_log(file, log_format)
    delimiter = delimiter_from_header(source, head, must_fit=not columns)
    if columns and delimiter == ONE_COLUMN and not source.dialect.quoting:
        return _read_plain_lines(file, list(columns))
    if delimiter or columns:
        return read_table(file, head, delimiter or "\t")
    if any(line.lstrip().startswith("__label__") for line in head):
        return Rows(source, ["label", source.key_columns[0]], _fasttext_lines(file))
    delimiter = delimiter_from_content(head)
    if delimiter:
        return read_table(file, head, delimiter)
    _check_lines_are_texts(source, [line.strip() for line in head if line.strip()])
    return _read_plain_lines(file, source.key_columns[:1])


def _read_log(file: TextFile, format_: ExportFormat) -> Rows:
    pattern = re.compile(str(format_.line))
    columns = list(pattern.groupindex)
    rows = (
        (message.number, [message.fields[name] for name in columns])
        for message in parse_messages(pattern, file.lines())
    )
    return Rows(file.source, columns, rows, format=format_)


def _check_lines_are_texts(source: Source, lines: list[str]) -> None:
    """Refuse lines that look like a table with an unknown delimiter, or like a list of labels."""
    if lines and _looks_like_header(source, lines[0]):
        problem = (
            f"starts with the names of columns. Say what separates them with {option('delimiter')}"
        )
    elif len(lines) > 1 and is_majority([bool(cell_type(line)) for line in lines]):
        problem = "seems to hold labels. They belong beside their texts, in one file"
    else:
        return
    raise UserError(
        f"{source.name} {problem}.\nFor one text a line, pass {option('columns', ['text'])}."
    )


def _looks_like_header(source: Source, line: str) -> bool:
    words = re.findall(r"\w+", normalize_name(line))
    label_and_id_names = set(map(normalize_name, USUAL_LABEL_NAMES + USUAL_ID_NAMES))
    return (
        len(words) <= _MAX_WORDS_IN_A_HEADER
        and source.has_key_column(words)
        and not label_and_id_names.isdisjoint(words)
    )


def _read_plain_lines(file: TextFile, columns: list[str]) -> Rows:
    def rows(after: Bookmark | None) -> Iterator[NumberedRow]:
        return ((number, [line.rstrip("\r\n")]) for number, line in file.numbered_lines(after))

    source = file.source
    file.allow_resuming(columns, "plain lines")
    return Rows(source, columns, rows(None), appended=source.start and rows(source.start))


def _fasttext_lines(file: TextFile) -> Iterator[NumberedRow]:
    """Yield each line as two cells: its labels joined by |, and its text."""
    for number, line in enumerate(file.lines(), 1):
        _, labels, text = _FASTTEXT_LABELS.split(line.rstrip("\r\n"), maxsplit=1)
        names = "|".join(label.removeprefix("__label__") for label in labels.split())
        yield number, [names, text.partition(" __comment__")[0]]
