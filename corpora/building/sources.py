"""Finding and reading the files that a corpus spec names: paths, patterns, archives and downloads."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from ...core.errors import EmptyFile, Unavailable, UserError
from ...core.options import option
from ...core.spill_buffer import SpillBuffer
from ...core.wording import format_list
from ...workspace.files import disk_spill_buffer, is_missing_remotely, local_path, shown_path
from ...workspace.progress import log
from ...workspace.settings import Settings
from ..readers import archive_members, is_ignored_file, natural_sort_key, open_path
from ..readers.bookmark import Bookmark
from ..spec import CorpusSpec, Dialect, SourceFile
from ..table import Table
from .download import fetch


@dataclass(frozen=True)
class InputFile:
    """A file or archive member that an entry of a spec leads to."""

    source: SourceFile
    """The entry, with the corpus's dialect options filled in."""
    path: Path
    member: str | None
    is_matched: bool
    """Whether the file was found by a glob pattern."""
    start: Bookmark | None = None
    """Where an earlier reading ended, if only the rows that were appended since are wanted."""


@dataclass(frozen=True)
class Part:
    """The table that was read from one file of a corpus."""

    table: Table
    file: InputFile
    copied_fields: Mapping[str, Sequence[str]]
    """For each column that an export format added, the paths that it was copied from."""
    end: Bookmark
    """Where the reading of the file ended."""


def find_files(spec: CorpusSpec) -> list[InputFile]:
    """Return a corpus's files in order. A file's own dialect options override the corpus's."""
    corpus_dialect = spec.model_dump(include=set(Dialect.model_fields), exclude_none=True)
    files = []
    for file in dict.fromkeys(spec.files):
        given_fields = {name: value for name, value in file if value is not None}
        files += files_of_entry(file.model_copy(update=corpus_dialect | given_fields))
    return files


def files_of_entry(source: SourceFile) -> list[InputFile]:
    """Return each file or archive member that one entry of a spec leads to."""
    if source.download:
        pattern = fetch(source.download)
    else:
        pattern = check_supplied(source) or local_path(str(source.path))
    paths = existing_files(pattern)
    return [
        InputFile(source, path, member, is_matched=paths != [pattern])
        for path in paths
        for member in archive_members(path, source.member)
    ]


def read_parts(
    files: Sequence[InputFile], keys: list[str], named: Sequence[str], encodings: dict[str, str]
) -> list[Part]:
    """Read files of a corpus.

    Args:
        files: The files.
        keys: The column names that identify a header row, the text column first.
        named: The other columns that the spec names.
        encodings: The encoding in which each file was last read, by name. Updated in place.
    """
    buffer = disk_spill_buffer()
    parts: list[Part] = []
    for _, files_of_one_entry in groupby(files, lambda file: file.source):
        parts.extend(_read_entry(list(files_of_one_entry), keys, named, buffer, encodings))
    return parts


def read_source(
    source: SourceFile,
    keys: list[str],
    named: Sequence[str],
    buffer: SpillBuffer,
    encodings: dict[str, str],
) -> Iterator[Part]:
    """Yield a part for each file or archive member that one entry of a spec leads to.

    The cells are kept in `buffer`. See `read_parts` for the other arguments.
    """
    return _read_entry(files_of_entry(source), keys, named, buffer, encodings)


def _read_entry(
    files: Sequence[InputFile],
    keys: list[str],
    named: Sequence[str],
    buffer: SpillBuffer,
    encodings: dict[str, str],
) -> Iterator[Part]:
    """Read the files of one entry. Empty ones are left out with a warning, unless all are empty."""
    empty_files = []
    for file in files:
        path, member = file.path, file.member
        try:
            rows = open_path(
                path, shown_path(path), file.source, keys, named, encodings, member, file.start
            )
            table = rows.table(buffer)
        except EmptyFile:  # A day without posts must not stop a folder from being watched.
            empty_files.append(member or path.name)
            if len(empty_files) == len(files):
                raise
            continue
        except UserError as error:
            if not member or len(files) == len({other.path for other in files}):
                raise
            raise UserError(
                f"{error}\nTo read only one file of the archive, pass {option('member')}."
            ) from None
        yield Part(table, file, rows.copies, rows.source.end)
    if empty_files:
        log.warning("Left out, as they have no rows: %s", format_list(empty_files))


def existing_files(pattern: Path) -> list[Path]:
    """Return the files at a path or glob pattern, and refuse if there are none."""
    paths = _matching_files(pattern)
    if paths:
        return paths
    advice = f" Name its files, as in '{pattern}/*.csv'." if pattern.is_dir() else ""
    raise UserError(f"There is no file {pattern.absolute()}.{advice}")


def files_at(reference: str) -> list[Path]:
    """Return the files that a stored path or pattern leads to now, which may be none."""
    return [] if is_missing_remotely(reference) else _matching_files(local_path(reference))


def _matching_files(pattern: Path) -> list[Path]:
    """Return the file itself, or else the files that it matches as a pattern, in natural order."""
    if pattern.is_file():
        return [pattern]
    # Folders that exist are taken literally, even if their names contain brackets.
    existing_folders = list(takewhile(Path.is_dir, reversed(pattern.parents)))
    root = existing_folders[-1] if existing_folders else Path()
    names = glob.glob(str(pattern.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
    paths = [root / name for name in sorted(names, key=natural_sort_key)]
    return [path for path in paths if path.is_file() and not is_ignored_file(path.name)]


def check_supplied(source: SourceFile) -> Path | None:
    """Return the path of a file that the user must supply, or None for any other kind of source.

    Raises:
        Unavailable: If the user has not supplied it.
    """
    if not source.supplied:
        return None
    path = Settings().corpus_dir / source.supplied
    if not path.exists():
        raise Unavailable(f"This corpus has no public copy. Save yours as {path}.")
    return path
