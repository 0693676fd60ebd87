"""Planning and applying what a deletion does to the files of the workspace and the store.

Reports, frames and labelled copies that we wrote, and that nobody has edited, are deleted whole,
as they can be made again. Any other file loses only the rows that hold a deleted text.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO, Any

from ..annotation.sheets.writing import LABELLING_INTERFACE, MARKDOWN_INSTRUCTIONS
from ..core.errors import UserError
from ..core.wording import format_list
from ..models.exports.folder import MANIFEST, MODEL
from ..report.checksums import PAGE_SUFFIXES, is_unchanged_report
from ..runs import outputs
from ..workspace import files, store
from ..workspace.settings import Settings
from .file_contents import extract_text
from .file_edits import FileChange, FileEditor
from .queries.inventory import Inventory
from .queries.selection import Selection

_OUTPUT_FOLDERS = ("reports", "frames")


@dataclass
class FilePlan:
    """The changes that a deletion will make to files."""

    generated: list[FileChange] = field(default_factory=list)
    """Reports and frames, which are all deleted without being searched."""
    changes: list[FileChange] = field(default_factory=list)
    """The other files that are edited or deleted."""
    kept: dict[str, str] = field(default_factory=dict)
    """The files that may still hold a text afterwards, each with the reason."""

    def apply(self) -> None:
        """Edit and delete the files, unless one has changed since the plan was made.

        Call it while the texts are still stored, so that the same command can finish after a kill.
        """
        for change in self.changes:
            if files.digest_at(change.location) != change.digest:
                raise UserError(
                    f"{change.location} has changed meanwhile. Nothing was deleted: try again."
                )
        for change in (*self.generated, *self.changes):
            if change.replacement:
                kind: Any = outputs.output_kind(change.location)
                outputs.overwrite(change.location, kind, partial(shutil.copy2, change.replacement))
            else:
                outputs.remove(change.location, change.digest)


def plan_files(
    selection: Selection, inventory: Inventory, whole_files: bool, scratch: Path
) -> FilePlan:
    """Decide what happens to each file, and prepare the edited copies in `scratch`.

    Raises:
        UserError: If a text cannot be taken out of a file, unless `whole_files` allows deleting it.
    """
    planner = _FilePlanner(selection, inventory, scratch)
    for location in _reachable_files():
        planner.add(location)
    if planner.not_editable and not whole_files:
        raise UserError(
            f"The texts cannot be taken out of {format_list(planner.not_editable)} without losing "
            "more. Nothing was deleted.\n"
            "Replace it with a copy without them: `affectbench upload --replace`. Or add any "
            "labels that it holds, and pass --whole-files to delete all of it."
        )
    return planner.plan


class _FilePlanner:
    """Builds a `FilePlan`, one file at a time.

    Attributes:
        sources: The files that the affected corpora are read from.
        sources_and_sheets: Those, and the annotation sheets of the same corpora.
        other_sources: The files that other corpora are read from, which are never changed.
        not_editable: The files that can lose their deleted texts only by being deleted whole.
    """

    def __init__(self, selection: Selection, inventory: Inventory, scratch: Path) -> None:
        self.selection = selection
        self.scratch = scratch
        self.specs = _specs_by_location(inventory)
        self.sources = locations_in_store(inventory.source_files)
        self.sources_and_sheets = self.sources | locations_in_store(inventory.sheets)
        self.other_sources = locations_in_store(inventory.other_source_files)
        self.plan = FilePlan()
        self.not_editable: list[str] = []

    def add(self, location: str) -> None:
        """Decide whether a file is deleted, edited or left as it is."""
        digest, kind = outputs.digest_and_kind(location)
        removal = FileChange(location, digest)
        is_source = location in self.sources or location in self.other_sources
        if kind in ("report", "frame") and not is_source:
            self.plan.generated.append(removal)
        elif self.selection.request.kind != "detector":
            self._search_and_plan(removal, kind)

    def _search_and_plan(self, removal: FileChange, kind: str | None) -> None:
        """Plan for a file that may hold a deleted text. `removal` is the change that deletes it."""
        location = removal.location
        belongs_to_corpus = location in self.sources_and_sheets
        editor = FileEditor(self.selection, self.specs.get(location, {}), belongs_to_corpus)
        has_texts = self._has_texts(files.open_file(location), location)
        if has_texts is False and not belongs_to_corpus:
            has_texts = editor.is_export_with_texts(location)

        change = None
        if location in self.other_sources:
            if has_texts or belongs_to_corpus:
                self.plan.kept[location] = "may hold the texts, and another corpus is read from it"
        elif has_texts and location not in self.sources and _can_be_regenerated(location, kind):
            change = removal
        elif has_texts or belongs_to_corpus:
            change = self._plan_edit(editor, removal, bool(has_texts))

        if change:
            self.plan.changes.append(change)
        elif has_texts is None:
            self.plan.kept[location] = "could not be searched"

    def _plan_edit(
        self, editor: FileEditor, removal: FileChange, has_texts: bool
    ) -> FileChange | None:
        """Return the change that takes the texts' rows out, or `removal` if that cannot be done."""
        location = removal.location
        change = editor.remove_rows(location, Path(mkdtemp(dir=self.scratch)))
        if change is None:
            still_has_texts = has_texts
        elif change.replacement:
            still_has_texts = self._has_texts(change.replacement.open("rb"), location)
        else:
            still_has_texts = False
        if editor.has_failed or (still_has_texts and not editor.keeps_a_quotation):
            self.not_editable.append(location)
            return removal
        if still_has_texts:
            self.plan.kept[location] = "has other rows that quote the texts"
        return change

    def _has_texts(self, file: IO[bytes] | None, name: str) -> bool | None:
        """Return whether a file contains a deleted text, or None if it cannot be searched."""
        if not file:
            return False
        quotes = self.selection.quotes
        try:
            with file:
                return any(map(quotes.found_in_data, extract_text(file, name)))
        except Exception:  # Each format's library has errors of its own.
            return None


def locations_in_store(references: Iterable[str]) -> set[str]:
    """Return the locations of the store's files that these paths and patterns lead to now."""
    matches = set()
    for location in map(files.location, filter(None, references)):
        if location.startswith(files.SCHEME):
            matches.update(store.matching(f"files/{location.removeprefix(files.SCHEME)}"))
    return {files.SCHEME + name.removeprefix("files/") for name in matches}


def _specs_by_location(inventory: Inventory) -> dict[str, dict[str, Any]]:
    """Return, for each source file in the store, the options with which it was last read."""
    return {
        location: spec | entry
        for spec in inventory.source_specs
        for entry in spec.get("files", ())
        for location in locations_in_store([entry.get("path", "")])
    }


def _reachable_files() -> Iterator[str]:
    """Yield the files of the store and of the workspace's output folders.

    The model files of exported detectors are left out, as an edit would damage them.
    """
    names = list(map(PurePosixPath, store.sizes_under("files")))
    model_folders = {name.parent / MODEL for name in names if name.name == MANIFEST}
    for name in names:
        if model_folders.isdisjoint(name.parents):
            yield f"{files.SCHEME}{name}"
    for folder_name in _OUTPUT_FOLDERS:
        folder = Settings().home / folder_name
        for name in files.names_under(str(folder)):
            yield str(folder / name)


def _can_be_regenerated(location: str, kind: str | None) -> bool:
    """Return whether a file is an unedited output that a command can write again."""
    if location.lower().endswith(PAGE_SUFFIXES):  # A copy of a report, or one without a record.
        return is_unchanged_report(files.content_at(location) or b"")
    is_instructions = location.endswith((MARKDOWN_INSTRUCTIONS, LABELLING_INTERFACE))
    return kind == "predictions" or (kind == "sheet" and is_instructions)
