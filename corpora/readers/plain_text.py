"""A .txt file: one text a line, a table, or fastText's labelled lines."""

import re
from collections.abc import Iterator

from .decoding import TextFile
from .delimited import head_of, read_table
from .rows import Numbered, Rows, Source
from .separators import ONE_COLUMN, apparent_delimiter, named_delimiter

_FASTTEXT_LABELS = re.compile(r"\s*((?:__label__\S+\s*)*)")


def read_text(source: Source) -> Rows:
    file, dialect = TextFile(source), source.dialect
    head = head_of(file)
    delimiter = named_delimiter(source, head, must_fit=not dialect.columns)
    if dialect.columns and delimiter == ONE_COLUMN and not dialect.quoting:
        return Rows(source, list(dialect.columns), _lines(file))
    if delimiter or dialect.columns:
        return read_table(file, head, delimiter or "\t")
    if any(line.lstrip().startswith("__label__") for line in head):
        return Rows(source, ["label", source.key_columns[0]], _labelled_lines(file))
    if delimiter := apparent_delimiter(head):
        return read_table(file, head, delimiter)
    return Rows(source, source.key_columns[:1], _lines(file))


def _lines(file: TextFile) -> Iterator[Numbered]:
    return ((number, [line.rstrip("\r\n")]) for number, line in enumerate(file.lines(), 1))


def _labelled_lines(file: TextFile) -> Iterator[Numbered]:
    for number, line in enumerate(file.lines(), 1):
        _, labels, text = _FASTTEXT_LABELS.split(line.rstrip("\r\n"), maxsplit=1)
        names = "|".join(label.removeprefix("__label__") for label in labels.split())
        yield number, [names, text.partition(" __comment__")[0]]
