"""Finding and reading the files that a corpus spec names: paths, patterns, archives and downloads."""

import glob
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from ...core.errors import EmptyFile, Unavailable, UserError
from ...core.options import option
from ...core.spill_buffer import SpillBuffer
from ...core.wording import format_list
from ...workspace.files import disk_spill_buffer, is_missing_from_store, local_path
from ...workspace.progress import log
from ...workspace.settings import Settings
from ..readers import archive_members, is_ignored_file, natural_sort_key, open_path
from ..spec import CorpusSpec, Dialect, SourceFile, Split
from ..table import Table
from .download import fetch


@dataclass(frozen=True)
class Part:
    """The table that was read from one file of a corpus."""

    table: Table
    split: Split | None
    """The split that the spec gives the whole file, if any."""
    is_matched: bool
    """Whether the file was found by a glob pattern."""
    copied_fields: Mapping[str, Sequence[str]]
    """For each column that an export format added, the paths that it was copied from."""


def read_parts(
    spec: CorpusSpec, keys: list[str], named: Sequence[str], encodings: dict[str, str]
) -> list[Part]:
    """Read every file of a corpus. A file's own dialect options override those of the corpus.

    Args:
        spec: The corpus.
        keys: The column names that identify a header row, the text column first.
        named: The other columns that the spec names.
        encodings: The encoding in which each file was last read, by name. Updated in place.
    """
    corpus_dialect = spec.model_dump(include=set(Dialect.model_fields), exclude_none=True)
    buffer = disk_spill_buffer()
    parts: list[Part] = []
    for file in dict.fromkeys(spec.files):
        given_fields = {name: value for name, value in file if value is not None}
        source = file.model_copy(update=corpus_dialect | given_fields)
        parts.extend(read_source(source, keys, named, buffer, encodings))
    return parts


def read_source(
    source: SourceFile,
    keys: list[str],
    named: Sequence[str],
    buffer: SpillBuffer,
    encodings: dict[str, str],
) -> Iterator[Part]:
    """Yield a part for each file or archive member that one entry of a spec leads to.

    Empty files are left out with a warning, unless all are empty. The cells are kept in `buffer`.
    See `read_parts` for the other arguments.
    """
    if source.download:
        pattern = fetch(source.download)
    else:
        pattern = check_supplied(source) or local_path(str(source.path))
    paths = existing_files(pattern)
    files = [(path, member) for path in paths for member in archive_members(path, source.member)]
    empty_files = []
    for path, member in files:
        try:
            rows = open_path(path, str(path), source, keys, named, encodings, member=member)
            table = rows.table(buffer)
        except EmptyFile:  # A day without posts must not stop a folder from being watched.
            empty_files.append(member or path.name)
            if len(empty_files) == len(files):
                raise
            continue
        except UserError as error:
            if not member or len(files) == len(paths):
                raise
            raise UserError(
                f"{error}\nTo read only one file of the archive, pass {option('member')}."
            ) from None
        yield Part(table, source.split, is_matched=paths != [pattern], copied_fields=rows.copies)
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
    return [] if is_missing_from_store(reference) else _matching_files(local_path(reference))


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
