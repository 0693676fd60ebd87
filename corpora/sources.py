"""From the files that a spec names to tables: patterns, archives, downloads and supplied files."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ..core.errors import EmptyFile, Unavailable, UserError
from ..core.shelf import Shelf
from ..core.wording import format_list
from ..workspace.files import is_missing_from_store, local_path, spilling_shelf
from ..workspace.progress import log
from ..workspace.settings import Settings
from .download import fetch
from .readers import is_litter, members_of, natural_order, open_path
from .spec import CorpusSpec, Dialect, SourceFile, Split
from .table import Table


@dataclass(frozen=True)
class Part:
    """One file of a corpus."""

    table: Table
    split: Split | None
    is_matched: bool
    """Whether a pattern found it."""
    copies: Mapping[str, Sequence[str]]
    """For each column that an export's description added, the paths that it was copied from."""


def read_parts(
    spec: CorpusSpec, keys: list[str], named: Sequence[str], encodings: dict[str, str]
) -> list[Part]:
    """Reads each file. `encodings` has those that they were last read in, and is updated."""
    shared = spec.model_dump(include=set(Dialect.model_fields), exclude_none=True)
    sources = [s.model_copy(update=shared | _without_unset(s)) for s in dict.fromkeys(spec.files)]
    shelf = spilling_shelf()
    return [part for each in sources for part in read_source(each, keys, named, shelf, encodings)]


def _without_unset(source: SourceFile) -> dict[str, object]:
    return {name: value for name, value in source if value is not None}


def read_source(
    source: SourceFile,
    keys: list[str],
    named: Sequence[str],
    shelf: Shelf,
    encodings: dict[str, str],
) -> Iterator[Part]:
    if source.download:
        pattern = fetch(source.download)
    else:
        pattern = check_supplied(source) or local_path(str(source.path))
    paths, empty = existing(pattern), []
    found = [(path, member) for path in paths for member in members_of(path, source.member)]
    for path, member in found:
        try:
            rows = open_path(path, str(path), source, keys, named, encodings, member)
            table = rows.table(shelf)
        except EmptyFile:  # A quiet day must not stop a folder from being watched.
            empty.append(member or path.name)
            if len(empty) == len(found):
                raise
            continue
        except UserError as error:
            if not member or len(found) == len(paths):
                raise
            raise UserError(
                f"{error}\nTo read only one file of the archive, pass --member."
            ) from None
        yield Part(table, source.split, paths != [pattern], rows.copies)
    if empty:
        log.warning("Left out, as they have no rows: %s", format_list(empty))


def existing(pattern: Path) -> list[Path]:
    if paths := matching(pattern):
        return paths
    mend = f" Name its files, as in '{pattern}/*.csv'." if pattern.is_dir() else ""
    raise UserError(f"There is no file {pattern.absolute()}.{mend}")


def files_at(reference: str) -> list[Path]:
    """What a stored path or pattern leads to today."""
    return [] if is_missing_from_store(reference) else matching(local_path(reference))


def matching(pattern: Path) -> list[Path]:
    """The file itself, else the files that it matches, with day2 before day10."""
    if pattern.is_file():
        return [pattern]
    # The folders that exist are taken as they are spelled, brackets and all.
    folder = [Path(), *takewhile(Path.is_dir, reversed(pattern.parents))][-1]
    names = glob.glob(str(pattern.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    paths = [folder / name for name in sorted(names, key=natural_order)]
    return [path for path in paths if path.is_file() and not is_litter(path.name)]


def check_supplied(source: SourceFile) -> Path | None:
    path = Settings().corpus_dir / source.supplied if source.supplied else None
    if path and not path.exists():
        raise Unavailable(f"This corpus has no public copy. Save yours as {path}.")
    return path
