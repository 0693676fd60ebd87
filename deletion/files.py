"""What a deletion does to the files of the workspace and the store.

Our unchanged reports, frames and labelled copies go whole, as they can be made again. Any other
file loses only the rows that hold a deleted text.
"""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import IO, Any

from ..core.errors import UserError
from ..core.wording import format_list
from ..models.exports.folder import MANIFEST, MODEL
from ..report.checksums import PAGE_SUFFIXES, is_unchanged_report
from ..runs import outputs
from ..workspace import files, store
from ..workspace.settings import Settings
from .file_contents import contents
from .queries.inventory import Inventory
from .queries.marking import Marked
from .quotations import Quotes
from .rows import Change, RowDeletion

_OUTPUT_FOLDERS = ("reports", "frames")


@dataclass
class FilePlan:
    remade: list[Change] = field(default_factory=list)
    """Reports and frames."""
    changes: list[Change] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)
    """The files that may still hold a text, each with the reason."""

    def apply(self) -> None:
        """Runs while the texts are still stored, so that after a kill the same command finishes it."""
        if moved := [c.location for c in self.changes if files.digest_at(c.location) != c.digest]:
            raise UserError(f"{moved[0]} has changed meanwhile. Nothing was deleted: try again.")
        for change in (*self.remade, *self.changes):
            if change.edited:
                kind: Any = outputs.written_as(change.location)
                outputs.overwrite(change.location, kind, partial(shutil.copy2, change.edited))
            else:
                outputs.remove(change.location, change.digest)


def plan_files(marked: Marked, found: Inventory, whole_files: bool, scratch: Path) -> FilePlan:
    """Prepares the edited files in `scratch`, and changes nothing.

    Refuses if a file holds a text that cannot be taken out, unless `whole_files` lets it go.
    """
    plan, not_editable = FilePlan(), []
    specs = {
        location: source | entry
        for source in found.own_sources
        for entry in source.get("files", ())
        for location in locations_in_store([entry.get("path", "")])
    }
    own = locations_in_store([*found.own_files, *found.own_sheets])
    sources, needed = map(locations_in_store, (found.own_files, found.others_files))
    for location in _reachable_files():
        digest, kind = outputs.digest_and_kind(location)
        whole = Change(location, digest)
        if kind in ("report", "frame") and location not in sources | needed:
            plan.remade.append(whole)
            continue
        if marked.request.kind == "detector":
            continue
        rows = RowDeletion(marked, specs.get(location, {}), location in own)
        holds = _holds(files.opened(location), location, marked.quotes)
        if holds is False and location not in own:
            holds = rows.is_in_export(location)
        if location in needed:
            if holds or location in own:
                plan.kept[location] = "may hold the texts, and another corpus is read from it"
        elif holds and location not in sources and _can_be_made_again(location, kind):
            plan.changes.append(whole)
        elif holds or location in own:
            change = rows.without_deleted(location, Path(mkdtemp(dir=scratch)))
            rest = change.edited if change else None
            still_holds = (
                _holds(rest.open("rb"), location, marked.quotes) if rest else holds and not change
            )
            if rows.is_mishandled or (still_holds and not rows.keeps_a_quotation):
                not_editable.append(location)
                plan.changes.append(whole)
                continue
            plan.changes += [change] if change else []
            if still_holds:
                plan.kept[location] = "has other rows that quote the texts"
        if holds is None and location not in {change.location for change in plan.changes}:
            plan.kept[location] = "could not be searched"
    if not_editable and not whole_files:
        raise UserError(
            f"The texts cannot be taken out of {format_list(not_editable)} without losing more. Nothing was "
            "deleted.\nReplace it with a copy without them: `affectbench upload --replace`. Or add any "
            "labels that it holds, and pass --whole-files to delete all of it."
        )
    return plan


def locations_in_store(references: Iterable[str]) -> set[str]:
    """The store's files that these paths and patterns lead to today."""
    named = (files.location(each) for each in references if each)
    names = [each.removeprefix(files.SCHEME) for each in named if each.startswith(files.SCHEME)]
    matches = (each for name in names for each in store.matching(f"files/{name}"))
    return {files.SCHEME + each.removeprefix("files/") for each in matches}


def _reachable_files() -> Iterator[str]:
    """Without the model files of exported detectors, which an edit would damage."""
    names = list(map(PurePosixPath, store.sizes_under("files")))
    models = {name.parent / MODEL for name in names if name.name == MANIFEST}
    yield from (f"{files.SCHEME}{name}" for name in names if models.isdisjoint(name.parents))
    for folder in (Settings().home / name for name in _OUTPUT_FOLDERS):
        yield from (str(folder / name) for name in files.names_under(str(folder)))


def _holds(file: IO[bytes] | None, name: str, quotes: Quotes) -> bool | None:
    """None if the file cannot be searched."""
    if not file:
        return False
    try:
        with file:
            return any(map(quotes.are_in_data, contents(file, name)))
    except Exception:  # Each format's library has errors of its own.
        return None


def _can_be_made_again(location: str, kind: str | None) -> bool:
    if location.lower().endswith(PAGE_SUFFIXES):  # A copy of a report, or one without a record.
        return is_unchanged_report(files.content_at(location) or b"")
    return kind == "predictions"
