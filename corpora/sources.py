"""From the files that a spec names to tables: patterns, archives, downloads and supplied files."""

import glob
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from ..core.corpus_spec import MAX_FILE_BYTES, CorpusSpec, Dialect, SourceFile, Split
from ..core.errors import EmptyFile, Unavailable, UserError, choices, first_line
from ..core.shelf import Shelf
from ..core.wording import listed
from ..runtime.files import is_missing_from_store, local_path
from ..runtime.progress import log
from ..runtime.settings import Settings
from ..runtime.spilling import spilling_shelf
from .download import fetch
from .readers import READERS, open_path
from .readers.rows import check_size
from .table import Table


@dataclass(frozen=True)
class Part:
    """One file of a corpus."""

    table: Table
    split: Split | None
    is_matched: bool
    """Whether a pattern found it."""


def read_parts(spec: CorpusSpec, keys: list[str], encodings: dict[str, str]) -> list[Part]:
    """Reads each file. `encodings` has those that they were last read in, and is updated."""
    shared = spec.model_dump(include=set(Dialect.model_fields), exclude_none=True)
    sources = [s.model_copy(update=shared | _without_unset(s)) for s in dict.fromkeys(spec.files)]
    shelf = spilling_shelf()
    return [part for source in sources for part in read_source(source, keys, shelf, encodings)]


def _without_unset(source: SourceFile) -> dict[str, object]:
    return {name: value for name, value in source if value is not None}


def read_source(
    source: SourceFile, keys: list[str], shelf: Shelf, encodings: dict[str, str]
) -> Iterator[Part]:
    if source.download:
        named = fetch(source.download)
    else:
        named = check_supplied(source) or local_path(str(source.path))
    paths, empty = existing(named), []
    for path in paths:
        if path.suffix.lower() == ".zip":
            tables = _archived(path, source, keys, shelf, encodings)
        else:
            try:
                tables = [open_path(path, str(path), source, keys, encodings).table(shelf)]
            except EmptyFile:  # A quiet day must not stop a folder from being watched.
                empty.append(path.name)
                if len(empty) == len(paths):
                    raise
                continue
        yield from (Part(table, source.split, paths != [named]) for table in tables)
    if empty:
        log.warning("Left out, as they have no rows: %s", listed(empty))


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
    paths = [folder / name for name in sorted(names, key=_naturally)]
    return [path for path in paths if path.is_file() and not _is_litter(path.name)]


def _naturally(name: str) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _is_litter(name: str) -> bool:
    """Hidden files, notes, and the locks that Excel keeps beside an open workbook."""
    return name.startswith((".", "~$")) or name.lower() in ("readme.txt", "license.txt")


def _archived(
    path: Path, source: SourceFile, keys: list[str], shelf: Shelf, encodings: dict[str, str]
) -> Iterator[Table]:
    try:
        with ZipFile(path) as archive, TemporaryDirectory(prefix="affectbench-") as folder:
            inside = {name: PurePosixPath(name) for name in archive.namelist()}
            names = [
                name
                for name in sorted(inside, key=_naturally)
                if inside[name].suffix.lower() in READERS and not _is_litter(inside[name].name)
            ]
            if not names or (source.member and source.member not in names):
                wanted = source.member or "of texts"
                raise UserError(f"{path} has no file {wanted}. {choices(wanted, inside)}")
            names = [source.member] if source.member else names
            unpacked = sum(archive.getinfo(name).file_size for name in names)
            check_size(str(path), unpacked, MAX_FILE_BYTES, "an unpacked archive")
            for name in names:
                copy = Path(archive.extract(name, folder))
                yield open_path(copy, f"{path}/{name}", source, keys, encodings).table(shelf)
    except (BadZipFile, zlib.error, RuntimeError, NotImplementedError) as error:
        raise UserError(f"{path} cannot be unpacked: {first_line(error)}") from None


def check_supplied(source: SourceFile) -> Path | None:
    path = Settings().corpus_dir / source.supplied if source.supplied else None
    if path and not path.exists():
        raise Unavailable(f"This corpus has no public copy. Save yours as {path}.")
    return path
