"""Gives the rows of a recognised export the columns text, id, date and author."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.wording import format_list
from ...workspace.spec_files import catalog_names
from ..nested import holder_of
from ..repair import repair_text
from ..table import (
    USUAL_ANNOTATOR_NAMES,
    USUAL_ID_NAMES,
    USUAL_LABEL_NAMES,
    USUAL_TEXT_NAMES,
    Table,
)
from .recognising import RECORDS_LOOKED_AT, Record, fits
from .spec import PAGE, Computed, ExportFormat
from .surveys import open_question, without_rejected_votes
from .values import Lookups, getter, meets, paths_of, with_replacements

if TYPE_CHECKING:
    from ..readers.rows import Numbered, Rows

_USUAL_NAMES = {
    "text": USUAL_TEXT_NAMES,
    "id": USUAL_ID_NAMES,
    "label": USUAL_LABEL_NAMES,
    "annotator": USUAL_ANNOTATOR_NAMES,
}
_RENAMED = ("text", "label", "annotator")
"""A table has these in place of their sources. The sources of the others stay, to group by."""
_MOST_HEADER_ROWS = 3
_NO_AUTHOR = ("[deleted]", "[removed]")


def as_export(rows: Rows) -> Rows:
    """Returns the rows as their format's description gives them, or unchanged if none fits."""
    if not rows.source.formats:
        return rows
    head = list(islice(rows.numbered, RECORDS_LOOKED_AT))
    records = [dict(zip(rows.columns, cells, strict=True)) for _, cells in head]
    fitting = (
        each
        for each in rows.source.formats
        if each.is_chosen or _header_rows(each, head) or fits(each, rows.columns, records)
    )
    if not head or not (format_ := rows.format or next(fitting, None)):
        return replace(rows, numbered=chain(head, rows.numbered))
    skipped = _header_rows(format_, head)
    rows = replace(rows, numbered=chain(head[skipped:], rows.numbered), format=format_)
    return _Conversion(rows, format_, records[skipped:]).converted()


def _header_rows(format_: ExportFormat, head: Sequence[Numbered]) -> int:
    """Counts the rows below the columns' names that still belong to the header."""
    if not (pattern := format_.last_header_row):
        return 0
    for count, (_, cells) in enumerate(head[:_MOST_HEADER_ROWS], 1):
        if any(re.match(pattern, str(cell)) for cell in cells):
            return count
    return 0


class _Conversion:
    """Applies a format's description to the rows of one file."""

    def __init__(self, rows: Rows, format_: ExportFormat, head: list[Record]) -> None:
        self.rows, self.format, self.source = rows, format_, rows.source
        self.lookups = Lookups(format_)
        self.head = [self.lookups.completed(r) for r in head if not self._reason_to_skip(r)]
        self.named = {
            normalize_name(name) for name in (*self.source.key_columns, *self.source.named_columns)
        }
        renamed = {
            found[1]: (column,)
            for column in rows.columns
            for pattern in format_.rename
            if (found := re.fullmatch(pattern, column))
        }
        described, self.renamed = renamed | format_.columns, (*_RENAMED, *renamed)
        has_usual_text = not set(rows.columns).isdisjoint(described.get("text", ()))
        if format_.questions and not has_usual_text and self._lacks("text", ()):
            described["text"] = (self._open_question(),)
        self.sources = {name: own for name, own in described.items() if self._is_added(name, own)}
        self.copies = {name: paths_of(own, rows.columns) for name, own in self.sources.items()}

    def _lacks(self, name: str, paths: Sequence[str]) -> bool:
        """Whether the user has named no such column, and the file has none that is to stand."""
        if name == "text" and normalize_name(self.source.key_columns[0]) != "text":
            return False
        if (
            name != "text"
            and name in self.renamed
            and not self.named.isdisjoint(map(normalize_name, paths))
        ):
            return False
        usual = set(map(normalize_name, _USUAL_NAMES.get(name, [name])))
        return name in paths or usual.isdisjoint(map(normalize_name, self.rows.columns))

    def _is_added(self, name: str, sources: Sequence[str | Computed]) -> bool:
        """Whether the file lacks this column, and has one of its sources."""
        paths, get = paths_of(sources, self.rows.columns), getter(sources, self.rows.columns)
        if not self._lacks(name, paths):
            return False
        has_column = any(path in self.rows.columns for path in paths)
        # A stream may start with hundreds of records that are no posts.
        if has_column or not self.head or any(get(record) is not None for record in self.head):
            return True
        is_users = self.format.name not in catalog_names("formats")
        if self.format.is_chosen and (name == "text" or is_users):
            raise UserError(
                f"{self.source.name} has no {name} where the format {self.format.name} has it. "
                f"Its columns are: {format_list([c for c in self.rows.columns if c != PAGE], 40)}."
            )
        return name == "text"

    def _open_question(self) -> str:
        questions = [c for c in self.rows.columns if re.match(str(self.format.questions), c)]
        id_of = getter(self.format.columns.get("id", ()), self.rows.columns)
        return open_question(self.source.name, questions, self.head, id_of)

    def _reason_to_skip(self, record: Record) -> str | None:
        for reason, alternatives in self.format.skip.items():
            if any(meets(conditions, record) for conditions in alternatives):
                return reason
        return None

    def converted(self) -> Rows:
        """Returns the rows with the added columns, and leaves a notice of what was recognised."""
        columns = [
            name for name in dict.fromkeys([*self.rows.columns, *self.sources]) if name != PAGE
        ]
        given = [name for name in ("text", "id", "date", "author") if name in columns]
        said = f"read as {self.format.title or self.format.name}"
        said += f", which gives the columns {', '.join(given)}" * bool(given)
        if self.format.questions and self.copies.get("text"):
            said += f". The texts are those of '{self.copies['text'][0][:200]}'"
        self.source.notices.append(f"{said}. To read it as a plain file, pass --format none")
        types = self.rows.schema.items()
        return replace(
            self.rows,
            columns=columns,
            numbered=self._numbered(columns),
            schema={name: kind for name, kind in types if name not in self.sources},
            copies=self.copies,
            finishing=[self._finished],
        )

    def _numbered(self, columns: list[str]) -> Iterator[Numbered]:
        getters = {name: getter(own, self.rows.columns) for name, own in self.sources.items()}
        # Rows that differ in an annotator or a label are votes, and no repeats.
        telling = self.named | set(map(normalize_name, chain(*_USUAL_NAMES.values())))
        keys = (
            [c for c in columns if normalize_name(c) in telling]
            if self.format.pages_overlap
            else []
        )
        left_out, seen = Counter[str](), set[int]()
        for number, cells in self.rows.numbered:
            record = dict(zip(self.rows.columns, cells, strict=True))
            if reason := self._reason_to_skip(record):
                left_out[reason] += 1
                continue
            completed = self.lookups.completed(record)
            record |= {name: get(completed) for name, get in getters.items()}
            if "text" in getters:
                record["text"] = with_replacements(self.format, record["text"])
            if isinstance(author := record.get("author"), str) and "author" in getters:
                record["author"] = None if author in _NO_AUTHOR else repair_text(author)
            if keys and record.get("id") is not None:
                if (key := hash(tuple(str(record[name]) for name in keys))) in seen:
                    left_out["repeated records"] += 1
                    continue
                seen.add(key)
            yield number, [record[name] for name in columns]
        if self.format.is_chosen:
            left_out.update(dict.fromkeys(self.format.skip, 0))  # A slip in a path then shows.
        if left_out:
            counts = ", ".join(f"{reason} ({count:,})" for reason, count in left_out.items())
            self.source.notices.append(f"left out: {counts}")

    def _finished(self, table: Table) -> Table:
        """Takes out rejected votes, and the copies of what now has a column of its own."""
        if self.format.rejected:
            texts = [c for c in table.columns if self.source.is_text_column(c)]
            answers = re.compile(str(self.format.answers))
            copied = [name for name, paths in self.copies.items() if any(map(answers.match, paths))]
            table, count = without_rejected_votes(table, self.format, texts, copied)
            self.source.notices.extend([f"rejected rows give no vote ({count:,})"] * bool(count))
        renamed = (path for name in self.renamed for path in self.copies.get(name, ()))
        spare = [
            path
            for path in (*renamed, *self.format.repeats_text)
            if path not in self.sources and normalize_name(path) not in self.named
        ]
        nested = [path for path in spare if holder_of(path, table.columns)]
        return Table(table.name, table.frame.drop(spare)).without_paths(nested)
