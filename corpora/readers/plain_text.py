"""A .txt file: one text a line, a table, or fastText's labelled lines."""

import re
from collections.abc import Iterator

from ...core.errors import UserError
from ...core.labels import normalize_name
from ..formats.logs import format_of_log, messages_in
from ..table import USUAL_ID_NAMES, USUAL_LABEL_NAMES
from .decoding import TextFile
from .delimited import head_of, read_table
from .likeness import kind_of, most
from .rows import Numbered, Rows, Source
from .separators import ONE_COLUMN, apparent_delimiter, named_delimiter

_FASTTEXT_LABELS = re.compile(r"\s*((?:__label__\S+\s*)*)")


def read_text(source: Source) -> Rows:
    file, dialect = TextFile(source), source.dialect
    head = head_of(file)
    if not dialect.columns and (log := format_of_log(source.formats, head)):
        pattern = re.compile(str(log.line))
        messages = messages_in(pattern, file.lines())
        rows = ((n, [fields[name] for name in pattern.groupindex]) for n, fields, _ in messages)
        return Rows(source, list(pattern.groupindex), rows, format=log)
    delimiter = named_delimiter(source, head, must_fit=not dialect.columns)
    if dialect.columns and delimiter == ONE_COLUMN and not dialect.quoting:
        return Rows(source, list(dialect.columns), _lines(file))
    if delimiter or dialect.columns:
        return read_table(file, head, delimiter or "\t")
    if any(line.lstrip().startswith("__label__") for line in head):
        return Rows(source, ["label", source.key_columns[0]], _labelled_lines(file))
    if delimiter := apparent_delimiter(head):
        return read_table(file, head, delimiter)
    _check_are_texts(source, [line.strip() for line in head if line.strip()])
    return Rows(source, source.key_columns[:1], _lines(file))


def _check_are_texts(source: Source, lines: list[str]) -> None:
    names = re.findall(r"\w+", normalize_name(lines[0])) if lines else []
    others = set(map(normalize_name, USUAL_LABEL_NAMES + USUAL_ID_NAMES))
    if source.has_key(names) and others & set(names) and len(names) <= 4:
        problem = "starts with the names of columns. Say what separates them with --delimiter"
    elif len(lines) > 1 and most([bool(kind_of(line)) for line in lines]):
        problem = "seems to hold labels. They belong beside their texts, in one file"
    else:
        return
    raise UserError(f"{source.name} {problem}.\nFor one text a line, pass --columns text.")


def _lines(file: TextFile) -> Iterator[Numbered]:
    return ((number, [line.rstrip("\r\n")]) for number, line in enumerate(file.lines(), 1))


def _labelled_lines(file: TextFile) -> Iterator[Numbered]:
    for number, line in enumerate(file.lines(), 1):
        _, labels, text = _FASTTEXT_LABELS.split(line.rstrip("\r\n"), maxsplit=1)
        names = "|".join(label.removeprefix("__label__") for label in labels.split())
        yield number, [names, text.partition(" __comment__")[0]]
