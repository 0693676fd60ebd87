"""Copying a file without some of its rows. The others stay as they are, in the file's own format."""

import csv
import json
import re
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from python_calamine import CalamineWorkbook

from ..core.errors import UserError
from ..core.labels import normalize_name
from ..corpora.formats.logs import messages_in
from ..corpora.formats.spec import PAGE, ExportFormat
from ..corpora.formats.values import Lookups, getter, with_replacements
from ..corpora.readers.decoding import TextFile
from ..corpora.readers.delimited import head_of
from ..corpora.readers.json_files import has_a_value_on_each_line
from ..corpora.readers.packing import COMPRESSIONS, Content
from ..corpora.readers.rows import Source, cell_text, is_empty
from ..corpora.readers.separators import (
    ONE_COLUMN,
    apparent_delimiter,
    csv_reader,
    has_line_feeds,
    named_delimiter,
)
from ..corpora.spec import Dialect, Quoting

_BYTE_ORDER_MARK = "\ufeff"
_WORKBOOK_PARTS_LOST = ("xl/charts/", "xl/media/", "xl/pivot", "xl/threadedComments/")


class NotEditable(Exception):
    """The file is no table, or saving it again would lose more than the rows."""


@dataclass
class RowRemoval:
    """Removes rows from one file, and counts them."""

    goes: Callable[[list[str], list[str]], bool]
    """Decides on a row, given its cells in any text columns, and all of its cells."""
    text_columns: Collection[str]
    """Folded, as `fold` gives them."""
    dialect: Dialect
    format: ExportFormat | None = None
    """The export that the file is read as. Its texts may be put together from several fields."""
    removed: int = 0
    kept: int = 0

    def copy(self, source: Path, target: Path) -> None:
        """Writes `source` to `target` without the rows that go. Its ending names the format."""
        match source.suffix.lower():
            case ".txt" if self.format and self.format.line:
                self._log(self._text_file(source), target, re.compile(self.format.line))
            case ".csv" | ".tsv" | ".tab" | ".txt":
                self._delimited(self._text_file(source), target)
            case ".json" | ".jsonl" | ".ndjson":
                self._json(self._text_file(source), target)
            case ".parquet" | ".pq":
                frame = pl.read_parquet(source, glob=False)
                stays = [self._stays(frame.columns, row) for row in frame.iter_rows()]
                frame.filter(pl.Series(stays, dtype=pl.Boolean)).write_parquet(target)
            case ".xlsx":
                self._workbook(source, target)
            case ".zip":
                self._archive(source, target)
            case ending if ending in COMPRESSIONS:
                self._compressed(source, target, COMPRESSIONS[ending])
            case _:
                raise NotEditable

    def _stays(self, columns: Sequence[str], values: Sequence[Any]) -> bool:
        if is_empty(values):
            return True
        cells = [cell_text(value) or "" for value in values]
        named = zip(columns, cells, strict=False)
        texts = [cell for column, cell in named if normalize_name(column) in self.text_columns]
        if self.format:
            texts += self._exported_text(self.format, dict(zip(columns, values, strict=False)))
        goes = self.goes(texts, cells)
        self.removed += goes
        self.kept += not goes
        return not goes

    def _exported_text(self, format_: ExportFormat, record: dict[str, Any]) -> list[str]:
        text = getter(format_.columns.get("text", ()), [])(Lookups(format_).completed(record))
        return [with_replacements(format_, text)] if isinstance(text, str) else []

    def _grid_filter(self) -> Callable[[Sequence[Any]], bool]:
        """Says of each row in turn whether it stays. The first that names a text column is the header."""
        header, start = list(self.dialect.columns or ()), self.kept + self.removed

        def stays(values: Sequence[Any]) -> bool:
            names = set(map(str, values))
            is_exports = self.format and any(map(names.issuperset, self.format.headers()))
            if not header and (
                is_exports or any(normalize_name(name) in self.text_columns for name in names)
            ):
                header.extend(map(str, values))
                return True
            is_first = self.kept + self.removed == start
            is_kept = self._stays(header, values)
            if is_first and not header and not is_kept and len(values) > 1:
                raise NotEditable  # It may be a header that names each column after a text.
            return is_kept

        return stays

    def _text_file(self, path: Path) -> TextFile:
        formats = [self.format] if self.format else []
        return TextFile(
            Source(Content(path), path.name, self.dialect, list(self.text_columns), formats=formats)
        )

    def _delimited(self, file: TextFile, target: Path) -> None:
        head, is_plain = head_of(file), file.source.content.suffix == ".txt"
        delimiter = named_delimiter(file.source, head) or apparent_delimiter(head)
        quoting = self.dialect.quoting or ("none" if is_plain and not delimiter else "standard")
        delimiter = delimiter or (ONE_COLUMN if is_plain else ",")
        line_feeds = delimiter != ONE_COLUMN or not is_plain
        line_feeds &= has_line_feeds(file.source, head)
        try:
            for _ in _records(file, delimiter, quoting, line_feeds):
                pass
        except csv.Error:
            quoting = "none"
        stays = self._grid_filter()
        kept = (
            lines for cells, lines in _records(file, delimiter, quoting, line_feeds) if stays(cells)
        )
        _write_like(file, target, kept)

    def _log(self, file: TextFile, target: Path, pattern: re.Pattern[str]) -> None:
        messages = messages_in(pattern, file.lines())
        kept = (m for m in messages if self._stays(list(m.fields), list(m.fields.values())))
        _write_like(file, target, ("".join(message.lines) for message in kept))

    def _json(self, file: TextFile, target: Path) -> None:
        def lines() -> Iterator[str]:
            for line in filter(str.strip, file.lines()):
                before, rest = self.removed, self._pruned([json.loads(line, strict=False)], True)
                if rest:
                    yield line if self.removed == before else _dumped(rest[0]) + "\n"

        if has_a_value_on_each_line(file):
            _write_like(file, target, lines())
        else:
            document = json.loads(file.read(), strict=False)
            _write_like(file, target, iter([_dumped(self._pruned(document, True))]))
            self.kept += isinstance(document, dict)  # Its other keys are the user's too.

    def _pruned(self, value: Any, is_outermost: bool = False, page: Any = None) -> Any:
        """Rows are the records of a list, the innermost first, so that a page of posts keeps its others."""
        if isinstance(value, dict):
            return {key: self._pruned(inner, page=value) for key, inner in value.items()}
        if not _holds_records(value) and not (is_outermost and isinstance(value, list)):
            return value
        kept = []
        for record in value:
            # An export's text is put together before any of its pieces is taken out.
            if self.format and isinstance(record, dict):
                texts = self._exported_text(self.format, record | {PAGE: page})
                if texts and self.goes(texts, texts):
                    self.removed += 1
                    continue
            if self._record_stays(rest := self._pruned(record)):
                kept.append(rest)
        return kept

    def _record_stays(self, record: Any) -> bool:
        leaves = list(_leaves(record))
        return self._stays([key for key, _ in leaves], [cell for _, cell in leaves])

    def _workbook(self, source: Path, target: Path) -> None:
        """Rows are emptied, not taken out, so that references to other cells hold."""
        from openpyxl import load_workbook

        with ZipFile(source) as parts:
            if any(name.startswith(_WORKBOOK_PARTS_LOST) for name in parts.namelist()):
                raise NotEditable
        workbook, expected = load_workbook(source, rich_text=True), {}
        for name, rows in _worksheets(source).items():
            stays, expected[name] = self._grid_filter(), []
            for number, row in enumerate(rows, 1):
                if stays(row):
                    expected[name].append(row)
                    continue
                for cell in workbook[name][number]:
                    cell.value = cell.comment = cell.hyperlink = None
        workbook.save(target)
        # openpyxl drops the results of formulas, which may be someone's labels.
        if _filled_cells(_worksheets(target)) != _filled_cells(expected):
            raise NotEditable

    def _compressed(self, source: Path, target: Path, open_file: Any) -> None:
        with TemporaryDirectory(dir=target.parent) as scratch:
            suffix = Content(source).suffix
            unpacked, edited = Path(scratch, f"old{suffix}"), Path(scratch, f"new{suffix}")
            with open_file(source) as packed, unpacked.open("wb") as file:
                shutil.copyfileobj(packed, file)
            self.copy(unpacked, edited)
            with edited.open("rb") as file, open_file(target, "wb") as packed:
                shutil.copyfileobj(file, packed)

    def _archive(self, source: Path, target: Path) -> None:
        with ZipFile(source) as old, ZipFile(target, "w", ZIP_DEFLATED) as new:
            for member in (each for each in old.infolist() if not each.is_dir()):
                with TemporaryDirectory(dir=target.parent) as scratch:
                    unpacked = Path(old.extract(member, Path(scratch, "old")))
                    edited, before = (
                        Path(scratch, PurePosixPath(member.filename).name),
                        self.removed,
                    )
                    try:
                        self.copy(unpacked, edited)
                    except (NotEditable, UserError):
                        self.kept, self.removed = self.kept + 1, before
                    new.write(edited if self.removed > before else unpacked, member.filename)


def _records(
    file: TextFile, delimiter: str, quoting: Quoting, line_feeds: bool
) -> Iterator[tuple[list[str], str]]:
    """Each row's cells, and its lines as they are in the file."""
    lines: list[str] = []

    def noted() -> Iterator[str]:
        for line in file.lines():
            lines.append(line)
            yield line

    for cells in csv_reader(noted(), delimiter, quoting, line_feeds):
        if delimiter == "\t" and any("\n" in cell and "\t" in cell for cell in cells):
            raise csv.Error("a stray quote has joined several rows")
        yield cells, "".join(lines)
        lines.clear()


def _write_like(file: TextFile, target: Path, pieces: Iterator[str]) -> None:
    """In the file's encoding, with its byte order mark."""
    with file.source.content.path.open(encoding=file.encoding, newline="") as old:
        mark = _BYTE_ORDER_MARK if old.read(1) == _BYTE_ORDER_MARK else ""
    with target.open("w", encoding=file.encoding, newline="") as new:
        new.write(mark)
        new.writelines(pieces)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict | list) for each in value)


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """A record's own keys and values, without the lists of records in it."""
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _leaves(inner, name)
    elif not isinstance(value, list):
        yield key, value
    elif not _holds_records(value):
        yield from ((key, each) for each in value)


def _dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _worksheets(path: Path) -> dict[str, list[list[Any]]]:
    with CalamineWorkbook.from_path(path) as workbook:
        return {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in workbook.sheet_names
        }


def _filled_cells(worksheets: dict[str, list[list[Any]]]) -> list[Any]:
    return [cell for rows in worksheets.values() for row in rows for cell in row if cell != ""]
