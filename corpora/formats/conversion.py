"""Converting the rows of a recognised export, which adds the columns text, id, date and author."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import format_list
from ...workspace.spec_files import catalog_names
from ..dotted_paths import split_at_column
from ..repair import repair_text
from ..table import (
    USUAL_ANNOTATOR_NAMES,
    USUAL_ID_NAMES,
    USUAL_LABEL_NAMES,
    USUAL_TEXT_NAMES,
    Table,
)
from .recognising import SAMPLE_RECORDS, Record, matches_format
from .spec import PAGE, Computed, ExportFormat
from .surveys import clear_rejected_votes, find_open_question
from .values import (
    Getter,
    ReferenceResolver,
    meets_conditions,
    source_paths,
    text_getter,
    value_getter,
)

if TYPE_CHECKING:
    from ..readers.rows import NumberedRow, Rows

_USUAL_NAMES = {
    "text": USUAL_TEXT_NAMES,
    "id": USUAL_ID_NAMES,
    "label": USUAL_LABEL_NAMES,
    "annotator": USUAL_ANNOTATOR_NAMES,
}
_REPLACING_COLUMNS = ("text", "label", "annotator")
"""Added columns that replace their sources. The sources of the others stay, to group by."""
_MAX_EXTRA_HEADER_ROWS = 3
_DELETED_AUTHORS = ("[deleted]", "[removed]")


def convert_export(rows: Rows) -> Rows:
    """Return the rows as their export format describes them, or unchanged if no format fits."""
    if not rows.source.formats:
        return rows
    head = list(islice(rows.numbered, SAMPLE_RECORDS))
    records = [dict(zip(rows.columns, cells, strict=True)) for _, cells in head]
    format_ = _recognise_rows(rows, head, records)
    if not format_:
        return replace(rows, numbered=chain(head, rows.numbered))
    skipped = _count_extra_header_rows(format_, head)
    rows = replace(rows, numbered=chain(head[skipped:], rows.numbered), format=format_)
    return _Conversion(rows, format_, records[skipped:]).convert()


def _recognise_rows(
    rows: Rows, head: Sequence[NumberedRow], records: Sequence[Record]
) -> ExportFormat | None:
    """Return the format that the reader found, or else the first that fits the first rows."""
    if not head:
        return None
    if rows.format:
        return rows.format
    for format_ in rows.source.formats:
        if (
            format_.is_chosen
            or _count_extra_header_rows(format_, head)
            or matches_format(format_, rows.columns, records)
        ):
            return format_
    return None


def _count_extra_header_rows(format_: ExportFormat, head: Sequence[NumberedRow]) -> int:
    """Count the rows below the column names that still belong to the header."""
    if not format_.last_header_row:
        return 0
    for count, (_, cells) in enumerate(head[:_MAX_EXTRA_HEADER_ROWS], 1):
        if any(re.match(format_.last_header_row, str(cell)) for cell in cells):
            return count
    return 0


class _Conversion:
    """The application of one export format to the rows of one file.

    Attributes:
        sample: The first records that are not skipped, with their references resolved.
        user_columns: The normalised names of the columns that the user's options name.
        replacing: The added columns whose sources are dropped from the table.
        added: For each column that is added, the sources to try in order.
        copies: For each column that is added, the plain paths among its sources.
    """

    def __init__(self, rows: Rows, format_: ExportFormat, first_records: list[Record]) -> None:
        self.rows = rows
        self.format = format_
        self.source = rows.source
        self.references = ReferenceResolver(format_)
        self.sample = [
            self.references.resolve(record)
            for record in first_records
            if not self._reason_to_skip(record)
        ]
        self.user_columns = {
            normalize_name(name) for name in (*self.source.key_columns, *self.source.named_columns)
        }
        renamed = self._renamed_columns()
        self.replacing = (*_REPLACING_COLUMNS, *renamed)
        described = renamed | format_.columns
        has_text_source = not set(rows.columns).isdisjoint(described.get("text", ()))
        if format_.questions and not has_text_source and self._needs_column("text", ()):
            described["text"] = (self._open_question(),)
        self.added = {
            name: sources for name, sources in described.items() if self._should_add(name, sources)
        }
        self.copies = {
            name: source_paths(sources, rows.columns) for name, sources in self.added.items()
        }

    def convert(self) -> Rows:
        """Return the rows with the added columns, and add a notice of what was recognised."""
        columns = [
            name for name in dict.fromkeys([*self.rows.columns, *self.added]) if name != PAGE
        ]
        self.source.notices.append(self._recognition_notice(columns))
        return replace(
            self.rows,
            columns=columns,
            numbered=self._converted_rows(columns),
            schema={
                name: dtype for name, dtype in self.rows.schema.items() if name not in self.added
            },
            copies=self.copies,
            postprocessors=[self._clear_rejected_votes, self._drop_replaced_sources],
        )

    def _renamed_columns(self) -> dict[str, tuple[str | Computed, ...]]:
        """Return each new name that the format's `rename` gives, with its column as the source."""
        renamed: dict[str, tuple[str | Computed, ...]] = {}
        for column in self.rows.columns:
            for pattern in self.format.rename:
                match = re.fullmatch(pattern, column)
                if match:
                    renamed[match[1]] = (column,)
        return renamed

    def _needs_column(self, name: str, paths: Sequence[str]) -> bool:
        """Return whether neither the user's options nor the file itself provide this column."""
        if name == "text":
            if normalize_name(self.source.key_columns[0]) != "text":
                return False
        elif name in self.replacing and self.user_columns.intersection(map(normalize_name, paths)):
            return False
        usual_names = set(map(normalize_name, _USUAL_NAMES.get(name, [name])))
        return name in paths or usual_names.isdisjoint(map(normalize_name, self.rows.columns))

    def _should_add(self, name: str, sources: Sequence[str | Computed]) -> bool:
        """Return whether the file needs this column, and has one of its sources."""
        paths = source_paths(sources, self.rows.columns)
        if not self._needs_column(name, paths):
            return False
        has_source_column = any(path in self.rows.columns for path in paths)
        # The sample is empty if a stream starts with hundreds of records that are not posts.
        if has_source_column or not self.sample:
            return True
        get_value = value_getter(sources, self.rows.columns)
        if any(get_value(record) is not None for record in self.sample):
            return True
        is_custom_format = self.format.name not in catalog_names("formats")
        if self.format.is_chosen and (name == "text" or is_custom_format):
            columns = [column for column in self.rows.columns if column != PAGE]
            raise UserError(
                f"{self.source.name} has no {name} where the format {self.format.name} has it. "
                f"Its columns are: {format_list(columns, 40)}."
            )
        return name == "text"

    def _open_question(self) -> str:
        pattern = str(self.format.questions)
        questions = [column for column in self.rows.columns if re.match(pattern, column)]
        get_id = value_getter(self.format.columns.get("id", ()), self.rows.columns)
        return find_open_question(self.source.name, questions, self.sample, get_id)

    def _reason_to_skip(self, record: Record) -> str | None:
        for reason, alternatives in self.format.skip.items():
            if any(meets_conditions(conditions, record) for conditions in alternatives):
                return reason
        return None

    def _recognition_notice(self, columns: list[str]) -> str:
        notice = f"read as {self.format.title or self.format.name}"
        standard_columns = [name for name in ("text", "id", "date", "author") if name in columns]
        if standard_columns:
            notice += f", which gives the columns {', '.join(standard_columns)}"
        if self.format.questions and self.copies.get("text"):
            notice += f". The texts are those of '{self.copies['text'][0][:200]}'"
        return f"{notice}. To read it as a plain file, pass {option('format', 'none')}"

    def _getter(self, name: str) -> Getter:
        if name == "text":
            return text_getter(self.format, self.added[name], self.rows.columns)
        return value_getter(self.added[name], self.rows.columns)

    def _identifying_columns(self, columns: list[str]) -> list[str]:
        """Return the columns in which a repeated record equals the first, if records may repeat."""
        if not self.format.pages_overlap:
            return []
        # Rows that differ in their annotator or label are separate votes, not repeats.
        names = self.user_columns | set(map(normalize_name, chain(*_USUAL_NAMES.values())))
        return [column for column in columns if normalize_name(column) in names]

    def _converted_rows(self, columns: list[str]) -> Iterator[NumberedRow]:
        """Yield the rows with their added cells, leaving out skipped and repeated records."""
        getters = {name: self._getter(name) for name in self.added}
        identifying = self._identifying_columns(columns)
        left_out = Counter[str]()
        seen = set[int]()
        for number, cells in self.rows.numbered:
            record = dict(zip(self.rows.columns, cells, strict=True))
            reason = self._reason_to_skip(record)
            if reason:
                left_out[reason] += 1
                continue
            resolved = self.references.resolve(record)
            record |= {name: get_value(resolved) for name, get_value in getters.items()}
            author = record.get("author")
            if "author" in getters and isinstance(author, str):
                record["author"] = None if author in _DELETED_AUTHORS else repair_text(author)
            if identifying and record.get("id") is not None:
                key = hash(tuple(str(record[name]) for name in identifying))
                if key in seen:
                    left_out["repeated records"] += 1
                    continue
                seen.add(key)
            yield number, [record[name] for name in columns]
        self._report_left_out(left_out)

    def _report_left_out(self, left_out: Counter[str]) -> None:
        if self.format.is_chosen:
            # A count of zero reveals a mistyped path in the user's own format.
            left_out.update(dict.fromkeys(self.format.skip, 0))
        if left_out:
            counts = ", ".join(f"{reason} ({count:,})" for reason, count in left_out.items())
            self.source.notices.append(f"left out: {counts}")

    def _clear_rejected_votes(self, table: Table) -> Table:
        if not self.format.rejected:
            return table
        text_columns = [column for column in table.columns if self.source.is_text_column(column)]
        answers = re.compile(str(self.format.answers))
        answer_copies = [
            name for name, paths in self.copies.items() if any(map(answers.match, paths))
        ]
        table, count = clear_rejected_votes(table, self.format, text_columns, answer_copies)
        if count:
            self.source.notices.append(f"rejected rows give no vote ({count:,})")
        return table

    def _drop_replaced_sources(self, table: Table) -> Table:
        """Drop the columns and nested fields whose content an added column now holds."""
        replaced = [path for name in self.replacing for path in self.copies.get(name, ())]
        redundant = [
            path
            for path in (*replaced, *self.format.repeats_text)
            if path not in self.added and normalize_name(path) not in self.user_columns
        ]
        nested = [path for path in redundant if split_at_column(path, table.columns)]
        return Table(table.name, table.frame.drop(redundant)).without_paths(nested)
