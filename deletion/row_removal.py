"""Copying a file without some of its rows. The others stay as they are, in the file's own format."""

import csv
import json
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from python_calamine import CalamineWorkbook

from ..core.errors import UserError
from ..core.labels import normalize_name
from ..corpora.formats.logs import parse_messages
from ..corpora.formats.spec import PAGE, ExportFormat
from ..corpora.formats.values import Getter, ReferenceResolver, text_getter
from ..corpora.readers.decoding import BYTE_ORDER_MARK, TextFile
from ..corpora.readers.delimited import read_head
from ..corpora.readers.delimiters import (
    ONE_COLUMN,
    csv_reader,
    delimiter_from_content,
    delimiter_from_header,
    has_line_feeds,
)
from ..corpora.readers.json_files import is_json_lines
from ..corpora.readers.packing import COMPRESSIONS, Content
from ..corpora.readers.rows import Source, cell_text, is_empty
from ..corpora.spec import Dialect, Quoting

_PARTS_THAT_OPENPYXL_DROPS = ("xl/charts/", "xl/media/", "xl/pivot", "xl/threadedComments/")
Worksheets = dict[str, list[list[Any]]]
"""The rows of each sheet of a workbook, by its name."""


class NotEditable(Exception):
    """The file is not a table, or saving it again would lose more than the removed rows."""


@dataclass
class RowRemoval:
    """Removes rows from one file, and counts the rows that it removes and keeps."""

    should_remove: Callable[[list[str], list[str]], bool]
    """Decides on a row, given its cells in any text columns, and all of its cells."""
    text_columns: Collection[str]
    """The names of the columns that may hold the texts, as `normalize_name` gives them."""
    dialect: Dialect
    format: ExportFormat | None = None
    """The file's export format, which may assemble each text from several fields."""
    removed: int = 0
    kept: int = 0

    def copy(self, original: Path, target: Path) -> None:
        """Write `original` to `target` without the rows to remove. Its suffix gives the format.

        Raises:
            NotEditable: If that cannot be done without losing something else.
        """
        match original.suffix.lower():
            case ".txt" if self.format and self.format.line:
                self._copy_log(original, target, re.compile(self.format.line))
            case ".csv" | ".tsv" | ".tab" | ".txt":
                self._copy_delimited(original, target)
            case ".json" | ".jsonl" | ".ndjson":
                self._copy_json(original, target)
            case ".parquet" | ".pq":
                self._copy_parquet(original, target)
            case ".xlsx":
                self._copy_workbook(original, target)
            case ".zip":
                self._copy_archive(original, target)
            case suffix if suffix in COMPRESSIONS:
                self._copy_compressed(original, target, COMPRESSIONS[suffix])
            case _:
                raise NotEditable

    def _source(self, path: Path) -> Source:
        return Source(
            content=Content(path),
            name=path.name,
            dialect=self.dialect,
            key_columns=list(self.text_columns),
            formats=[self.format] if self.format else [],
        )

    @cached_property
    def _export_text(self) -> Getter:
        """The function that assembles a record's text as the reader does, if there is a format."""
        if not self.format:
            return lambda _: None
        references = ReferenceResolver(self.format)
        get_text = text_getter(self.format, self.format.columns.get("text", ()), columns=[])
        return lambda record: get_text(references.resolve(record))

    def _keep_row(self, columns: Sequence[str], values: Sequence[Any]) -> bool:
        """Return whether a row stays, and count it. An empty row stays without being counted."""
        if is_empty(values):
            return True
        cells = [cell_text(value) or "" for value in values]
        text_cells = [
            cell
            for column, cell in zip(columns, cells, strict=False)
            if normalize_name(column) in self.text_columns
        ]
        export_text = self._export_text(dict(zip(columns, values, strict=False)))
        if isinstance(export_text, str):
            text_cells.append(export_text)
        if self.should_remove(text_cells, cells):
            self.removed += 1
            return False
        self.kept += 1
        return True

    def _grid_filter(self, source: Source) -> Callable[[Sequence[Any]], bool]:
        """Return a function that says of each row of one table, in order, whether it stays.

        The first row that the reader would accept as a header stays, and names the columns.
        """
        header = list(self.dialect.columns or ())
        rows_before_table = self.kept + self.removed

        def keep(values: Sequence[Any]) -> bool:
            if not header:
                names = list(map(str, values))
                if source.is_header(names):
                    header.extend(names)
                    return True
            is_first_row = self.kept + self.removed == rows_before_table
            is_kept = self._keep_row(header, values)
            if is_first_row and not header and not is_kept and len(values) > 1:
                raise NotEditable  # It may be a header that names each column after a text.
            return is_kept

        return keep

    def _copy_delimited(self, original: Path, target: Path) -> None:
        source = self._source(original)
        file = TextFile(source)
        head = read_head(file)
        delimiter = delimiter_from_header(source, head) or delimiter_from_content(head)
        is_txt = source.content.suffix == ".txt"
        quoting = self.dialect.quoting or ("none" if is_txt and not delimiter else "standard")
        delimiter = delimiter or (ONE_COLUMN if is_txt else ",")
        is_text_per_line = is_txt and delimiter == ONE_COLUMN
        line_feeds = not is_text_per_line and has_line_feeds(source, head)
        if not _parses_cleanly(file, delimiter, quoting, line_feeds):
            quoting = "none"
        keep = self._grid_filter(source)
        rows = _rows_with_raw_text(file, delimiter, quoting, line_feeds)
        _write_in_same_encoding(file, target, (raw for cells, raw in rows if keep(cells)))

    def _copy_log(self, original: Path, target: Path, pattern: re.Pattern[str]) -> None:
        file = TextFile(self._source(original))
        kept_messages = (
            "".join(message.lines)
            for message in parse_messages(pattern, file.lines())
            if self._keep_row(list(message.fields), list(message.fields.values()))
        )
        _write_in_same_encoding(file, target, kept_messages)

    def _copy_json(self, original: Path, target: Path) -> None:
        file = TextFile(self._source(original))
        if is_json_lines(file):
            _write_in_same_encoding(file, target, self._pruned_json_lines(file))
            return
        document = json.loads(file.read(), strict=False)
        pruned = (
            self._prune_records(document) if isinstance(document, list) else self._prune(document)
        )
        _write_in_same_encoding(file, target, [json.dumps(pruned, ensure_ascii=False)])
        if isinstance(document, dict):
            self.kept += 1  # Its other keys are the user's data too, even if no record is left.

    def _pruned_json_lines(self, file: TextFile) -> Iterator[str]:
        """Yield the lines that stay. Only one that loses a nested record is serialised again."""
        for line in filter(str.strip, file.lines()):
            removed_before = self.removed
            for value in self._prune_records([json.loads(line, strict=False)]):
                is_unchanged = self.removed == removed_before
                yield line if is_unchanged else json.dumps(value, ensure_ascii=False) + "\n"

    def _prune(self, value: Any, parent: Any = None) -> Any:
        """Return a JSON value without the removed records of any list inside it."""
        if isinstance(value, dict):
            return {key: self._prune(nested, parent=value) for key, nested in value.items()}
        if _is_list_of_records(value):
            return self._prune_records(value, parent)
        return value

    def _prune_records(self, records: list[Any], parent: Any = None) -> list[Any]:
        """Return the records that stay, given the object that holds their list.

        The innermost records are removed first, so that a page of posts keeps its other posts.
        """
        kept_records = []
        for record in records:
            # An export's text must be assembled before any of its pieces is removed.
            if self.format and isinstance(record, dict):
                text = self._export_text(record | {PAGE: parent})
                if isinstance(text, str) and self.should_remove([text], [text]):
                    self.removed += 1
                    continue
            pruned = self._prune(record)
            fields = list(_scalar_fields(pruned))
            if self._keep_row([key for key, _ in fields], [value for _, value in fields]):
                kept_records.append(pruned)
        return kept_records

    def _copy_parquet(self, original: Path, target: Path) -> None:
        frame = pl.read_parquet(original, glob=False)
        are_kept = [self._keep_row(frame.columns, row) for row in frame.iter_rows()]
        frame.filter(pl.Series(are_kept, dtype=pl.Boolean)).write_parquet(target)

    def _copy_workbook(self, original: Path, target: Path) -> None:
        """Empty the rows rather than delete them, so that references to other cells stay valid."""
        from openpyxl import load_workbook

        with ZipFile(original) as parts:
            if any(name.startswith(_PARTS_THAT_OPENPYXL_DROPS) for name in parts.namelist()):
                raise NotEditable
        workbook = load_workbook(original, rich_text=True)
        expected: Worksheets = {}
        for name, rows in _read_worksheets(original).items():
            keep = self._grid_filter(self._source(original))
            expected[name] = []
            for number, row in enumerate(rows, 1):
                if keep(row):
                    expected[name].append(row)
                    continue
                for cell in workbook[name][number]:
                    cell.value = cell.comment = cell.hyperlink = None
        workbook.save(target)
        # openpyxl drops the results of formulas, which may be someone's labels.
        if _filled_cells(_read_worksheets(target)) != _filled_cells(expected):
            raise NotEditable

    def _copy_compressed(self, original: Path, target: Path, open_compressed: Any) -> None:
        with TemporaryDirectory(dir=target.parent) as scratch:
            suffix = Content(original).suffix
            unpacked = Path(scratch, f"old{suffix}")
            edited = Path(scratch, f"new{suffix}")
            with open_compressed(original) as compressed, unpacked.open("wb") as file:
                shutil.copyfileobj(compressed, file)
            self.copy(unpacked, edited)
            with edited.open("rb") as file, open_compressed(target, "wb") as compressed:
                shutil.copyfileobj(file, compressed)

    def _copy_archive(self, original: Path, target: Path) -> None:
        """Copy each member. One that loses no row, or cannot be edited, keeps its bytes."""
        with ZipFile(original) as old_archive, ZipFile(target, "w", ZIP_DEFLATED) as new_archive:
            for member in old_archive.infolist():
                if member.is_dir():
                    continue
                with TemporaryDirectory(dir=target.parent) as scratch:
                    unpacked = Path(old_archive.extract(member, Path(scratch, "old")))
                    edited = Path(scratch, PurePosixPath(member.filename).name)
                    removed_before = self.removed
                    try:
                        self.copy(unpacked, edited)
                    except (NotEditable, UserError):
                        self.removed = removed_before
                        self.kept += 1
                    has_lost_rows = self.removed > removed_before
                    new_archive.write(edited if has_lost_rows else unpacked, member.filename)


def _rows_with_raw_text(
    file: TextFile, delimiter: str, quoting: Quoting, line_feeds: bool
) -> Iterator[tuple[list[str], str]]:
    """Yield each row's cells, and its lines exactly as they are in the file."""
    row_lines: list[str] = []

    def recorded_lines() -> Iterator[str]:
        for line in file.lines():
            row_lines.append(line)
            yield line

    for cells in csv_reader(recorded_lines(), delimiter, quoting, line_feeds):
        if delimiter == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
            raise csv.Error("a stray quote has joined several rows")
        yield cells, "".join(row_lines)
        row_lines.clear()


def _parses_cleanly(file: TextFile, delimiter: str, quoting: Quoting, line_feeds: bool) -> bool:
    try:
        for _ in _rows_with_raw_text(file, delimiter, quoting, line_feeds):
            pass
    except csv.Error:
        return False
    return True


def _write_in_same_encoding(file: TextFile, target: Path, pieces: Iterable[str]) -> None:
    """Write `target` in the encoding of `file`, with a byte order mark if that has one."""
    with file.source.content.path.open(encoding=file.encoding, newline="") as original:
        has_mark = original.read(1) == BYTE_ORDER_MARK
    with target.open("w", encoding=file.encoding, newline="") as copy:
        copy.write(BYTE_ORDER_MARK if has_mark else "")
        copy.writelines(pieces)


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _scalar_fields(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Yield a record's scalar values with their innermost keys, skipping nested lists of records."""
    if isinstance(value, dict):
        for name, nested in value.items():
            yield from _scalar_fields(nested, name)
    elif not isinstance(value, list):
        yield key, value
    elif not _is_list_of_records(value):
        for item in value:
            yield key, item


def _read_worksheets(path: Path) -> Worksheets:
    worksheets = {}
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            worksheets[name] = sheet.to_python(skip_empty_area=False)
    return worksheets


def _filled_cells(worksheets: Worksheets) -> list[Any]:
    return [cell for rows in worksheets.values() for row in rows for cell in row if cell != ""]
