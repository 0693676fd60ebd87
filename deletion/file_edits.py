"""Deciding which rows of one file a deletion removes, and verifying that it removed just those."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ..annotation.sheets.matching import apostrophe_variants
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.labels import normalize_name
from ..corpora.columns import key_columns, text_column
from ..corpora.formats.spec import ExportFormat
from ..corpora.readers import READABLE_SUFFIXES, archive_members, open_path
from ..corpora.readers.rows import Rows
from ..corpora.repair import repair_text
from ..corpora.spec import Dialect, Layout
from ..corpora.table import USUAL_TEXT_NAMES
from ..corpora.texts import clean_text
from ..runs import outputs
from ..workspace import files
from .queries.selection import Selection
from .row_removal import RowRemoval


@dataclass(frozen=True)
class FileChange:
    """The planned edit or deletion of one file."""

    location: str
    digest: str | None
    """The file's digest when the deletion was planned."""
    removed_rows: int = 0
    replacement: Path | None = None
    """The edited copy that takes the file's place, or None if the file is deleted."""


@dataclass
class _FileTexts:
    """What a corpus would read from a file."""

    format: ExportFormat | None = None
    question_columns: list[str] = field(default_factory=list)
    """In a survey, the question that holds the texts."""
    has_deleted_text: bool = False
    other_text_hashes: set[int] = field(default_factory=set)
    """The hashes of the texts that must stay."""


@dataclass
class FileEditor:
    """Prepares a copy of one file without the rows that hold a deleted text."""

    selection: Selection
    spec: dict[str, Any]
    """The options with which a corpus reads the file. Empty if none does."""
    belongs_to_corpus: bool
    """Whether it is a source or a sheet of the corpus, where even a short text is removed."""
    keeps_a_quotation: bool = False
    """Set by `remove_rows`: whether a row stays although it quotes a deleted text."""
    has_failed: bool = False
    """Set by `remove_rows`: whether the corpus would still read a deleted text, or lose another."""

    def remove_rows(self, location: str, folder: Path) -> FileChange | None:
        """Write the edited copy into `folder`, and verify it by reading it as the corpus does.

        Returns:
            The change, or None if no row is removed or the file cannot be edited.
        """
        original = files.local_path(location)
        edited = folder / PurePosixPath(location).name
        digest = file_digest(original)
        before = self._read_texts(original)
        removal = RowRemoval(
            should_remove=self._should_remove,
            text_columns=self._text_columns(before),
            dialect=self._dialect,
            format=before.format,
        )
        try:
            removal.copy(original, edited)
        except Exception:  # Each format's library has errors of its own.
            self.keeps_a_quotation = False
            self.has_failed = before.has_deleted_text
            return None
        after = self._read_texts(edited) if removal.removed else before
        has_lost_texts = not before.other_text_hashes <= after.other_text_hashes
        self.has_failed = after.has_deleted_text or has_lost_texts
        if not removal.removed:
            return None
        shutil.copystat(original, edited)  # Sheets are added in the order of their times.
        is_still_needed = removal.kept and not self._is_blank_sheet_of_deleted_corpus(location)
        return FileChange(
            location,
            digest,
            removed_rows=removal.removed,
            replacement=edited if is_still_needed else None,
        )

    def is_export_with_texts(self, location: str) -> bool:
        """Return whether a file is a raw export with a deleted text, which may span several fields."""
        is_readable = PurePosixPath(location).suffix.lower() in (*READABLE_SUFFIXES, ".zip")
        return is_readable and self._read_texts(files.local_path(location)).has_deleted_text

    @property
    def _dialect(self) -> Dialect:
        options = {name: value for name, value in self.spec.items() if name in Dialect.model_fields}
        return Dialect(**options)

    def _text_columns(self, texts: _FileTexts) -> set[str]:
        """Return the normalised names of the columns and JSON keys that may hold the texts."""
        named = self.spec.get("text_column") or ""
        innermost_key = named.rpartition(".")[2]
        names = [named, innermost_key, *texts.question_columns, *USUAL_TEXT_NAMES]
        return {normalize_name(name) for name in names if name}

    def _is_blank_sheet_of_deleted_corpus(self, location: str) -> bool:
        return (
            self.selection.request.kind == "corpus"
            and self.belongs_to_corpus
            and outputs.output_kind(location) == "sheet"
        )

    def _read_texts(self, path: Path) -> _FileTexts:
        """Read a source as its corpus does, or a raw export by its format. Other files give nothing."""
        texts = _FileTexts()
        layout = Layout(text_column=self.spec.get("text_column"))
        with suppress(UserError):
            for member in archive_members(path, self._dialect.member):
                with suppress(UserError):
                    rows = open_path(
                        path, path.name, self._dialect, key_columns(layout), member=member
                    )
                    if self.spec or rows.format:
                        self._collect_texts(rows, layout, texts)
        return texts

    def _collect_texts(self, rows: Rows, layout: Layout, texts: _FileTexts) -> None:
        """Add what these rows hold to `texts`."""
        texts.format = texts.format or rows.format
        if rows.format and rows.format.questions:
            texts.question_columns += rows.copies.get("text", ())
        for table, _ in rows.chunks():
            for cell in table.frame[text_column(table, layout)].drop_nulls():
                stored_forms = self._stored_forms(cell)
                has_same_words = self.selection.quotes.equals_a_text(cell)
                if self._is_deleted(stored_forms) and (self.belongs_to_corpus or has_same_words):
                    texts.has_deleted_text = True
                elif any(stored_forms) and not has_same_words:
                    texts.other_text_hashes.add(hash(cell))

    def _is_deleted(self, stored_forms: Iterable[str]) -> bool:
        return not self.selection.item_text_hashes.isdisjoint(map(hash, stored_forms))

    def _should_remove(self, text_cells: list[str], cells: list[str]) -> bool:
        """Return whether a row's own text is deleted. A row that only quotes such a text stays."""
        quotes = self.selection.quotes
        candidates = text_cells or cells
        stored_forms = {form for cell in candidates for form in self._stored_forms(cell) if form}
        if self.belongs_to_corpus and self._is_deleted(stored_forms):
            return True
        if not quotes.found_in_data("\n".join(cells)):
            return False
        is_kept_text = self.selection.keeps_any(stored_forms)
        if not is_kept_text and any(map(quotes.equals_a_text, candidates)):
            return True
        if is_kept_text or text_cells:
            self.keeps_a_quotation = True
        return False

    def _stored_forms(self, cell: str) -> set[str]:
        """Return the texts that a cell may have been stored as."""
        repaired = cell if self.spec.get("raw_texts") else repair_text(cell)
        texts = {clean_text(repaired), clean_text(cell)}
        for old, new in self.spec.get("replace", {}).items():
            texts = {text.replace(old, new) for text in texts}
        return {spelling for text in texts for spelling in apostrophe_variants(text)}
