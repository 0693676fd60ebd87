"""Which rows of one file a deletion takes out, and a check that it took just those."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ..annotation.sheets.matching import spellings
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.labels import normalize_name
from ..corpora.columns import key_columns, text_column
from ..corpora.formats.spec import ExportFormat
from ..corpora.readers import ENDINGS, members_of, open_path
from ..corpora.readers.rows import Rows
from ..corpora.repair import repair_text
from ..corpora.spec import Dialect, Layout
from ..corpora.table import USUAL_TEXT_NAMES
from ..corpora.texts import clean_text
from ..runs import outputs
from ..workspace import files
from .queries.marking import Marked
from .row_removal import RowRemoval


@dataclass(frozen=True)
class Change:
    location: str
    digest: str | None
    """The file's digest when the deletion was planned."""
    removed_rows: int = 0
    edited: Path | None = None
    """What takes its place. Without it, the file goes."""


@dataclass
class _Reading:
    """What a corpus reads from one of its files."""

    format: ExportFormat | None = None
    columns: list[str] = field(default_factory=list)
    """A survey's question that holds the texts."""
    has_deleted: bool = False
    others: set[int] = field(default_factory=set)
    """The hashes of the texts that are to stay."""


@dataclass
class RowDeletion:
    """Decides which rows of one file go."""

    marked: Marked
    spec: dict[str, Any]
    """How a corpus reads the file, if one does."""
    is_own: bool
    """Whether it is a source or a sheet of the corpus. There, a short text counts too."""
    keeps_a_quotation: bool = False
    is_mishandled: bool = False
    """Whether the corpus would still read a deleted text from the file, or no longer another one."""

    def without_deleted(self, location: str, folder: Path) -> Change | None:
        """None if no row goes, or if the file cannot be edited."""
        source, edited = files.local_path(location), folder / PurePosixPath(location).name
        digest, before = file_digest(source), self._reading(source)
        named = self.spec.get("text_column") or ""
        names = [named, named.rpartition(".")[2], *before.columns, *USUAL_TEXT_NAMES]
        removal = RowRemoval(
            self._goes,
            {normalize_name(name) for name in names if name},
            self._dialect,
            before.format,
        )
        try:
            removal.copy(source, edited)
        except Exception:  # Each format's library has errors of its own.
            self.keeps_a_quotation, self.is_mishandled = False, before.has_deleted
            return None
        after = self._reading(edited) if removal.removed else before
        self.is_mishandled = after.has_deleted or not before.others <= after.others
        if not removal.removed:
            return None
        shutil.copystat(source, edited)  # Sheets are added in the order of their times.
        is_blank_sheet = (
            self.marked.request.kind == "corpus"
            and self.is_own
            and outputs.written_as(location) == "sheet"
        )
        return Change(
            location,
            digest,
            removal.removed,
            edited if removal.kept and not is_blank_sheet else None,
        )

    @property
    def _dialect(self) -> Dialect:
        return Dialect(**{k: v for k, v in self.spec.items() if k in Dialect.model_fields})

    def is_in_export(self, location: str) -> bool:
        """Whether the file is a raw export that holds a deleted text, perhaps in several fields."""
        is_readable = PurePosixPath(location).suffix.lower() in (*ENDINGS, ".zip")
        return is_readable and self._reading(files.local_path(location)).has_deleted

    def _reading(self, path: Path) -> _Reading:
        """Reads the texts of a source as its corpus does, or of a raw export. Other files have none."""
        found, layout = _Reading(), Layout(text_column=self.spec.get("text_column"))
        with suppress(UserError):
            for member in members_of(path, self._dialect.member):
                with suppress(UserError):
                    rows = open_path(
                        path, path.name, self._dialect, key_columns(layout), member=member
                    )
                    if self.spec or rows.format:
                        self._take_in(rows, layout, found)
        return found

    def _take_in(self, rows: Rows, layout: Layout, found: _Reading) -> None:
        found.format = found.format or rows.format
        if rows.format and rows.format.questions:
            found.columns += rows.copies.get("text", ())
        for table, _ in rows.chunks():
            for cell in table.frame[text_column(table, layout)].drop_nulls():
                forms, is_alike = self._as_stored(cell), self.marked.quotes.is_one(cell)
                if self._is_deleted(forms) and (self.is_own or is_alike):
                    found.has_deleted = True
                elif any(forms) and not is_alike:
                    found.others.add(hash(cell))

    def _is_deleted(self, stored_forms: Iterable[str]) -> bool:
        return not self.marked.item_texts.isdisjoint(map(hash, stored_forms))

    def _goes(self, texts: list[str], cells: list[str]) -> bool:
        """A row goes if it is about a deleted text. One that only quotes it holds other words too."""
        quotes, own = self.marked.quotes, texts or cells
        stored_forms = {each for text in own for each in self._as_stored(text) if each}
        if self.is_own and self._is_deleted(stored_forms):
            return True
        if not quotes.are_in_data("\n".join(cells)):
            return False
        is_kept_text = self.marked.keeps_any(stored_forms)
        if not is_kept_text and any(map(quotes.is_one, own)):
            return True
        self.keeps_a_quotation |= is_kept_text or bool(texts)
        return False

    def _as_stored(self, cell: str) -> set[str]:
        """Returns the texts that a cell may have been stored as."""
        texts = {
            clean_text(cell if self.spec.get("raw_texts") else repair_text(cell)),
            clean_text(cell),
        }
        for old, new in self.spec.get("replace", {}).items():
            texts = {text.replace(old, new) for text in texts}
        return {each for text in texts for each in spellings(text)}
