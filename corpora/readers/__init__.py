"""Reading users' files as streams of rows, without changing the type of any cell.

If a file can be read in only one way, it is read that way. If it is ambiguous, the error names the
option that resolves the ambiguity.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

from ...core.errors import EmptyFile, UserError, first_line, suggest_choices
from ...core.options import option
from ...core.wording import format_list
from ...workspace.addresses import MAX_FILE_BYTES
from ...workspace.files import local_path, shown_path
from ..formats.conversion import convert_export
from ..formats.recognising import candidate_formats
from ..spec import Dialect, SourceFile
from . import statistical
from .bookmark import Bookmark, CannotResume
from .delimited import read_delimited
from .json_files import read_json
from .packing import COMPRESSIONS, Content
from .parquet import read_parquet
from .path_columns import with_path_columns
from .plain_text import read_text
from .rows import Rows, Source, check_size
from .workbook import read_workbook

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".js"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys(statistical.SUFFIXES, statistical.read_statistical),
    ".txt": read_text,
}
"""The reader for each suffix."""
READABLE_SUFFIXES = (*READERS, *COMPRESSIONS)
"""The suffixes of the files that can be read, apart from zip archives."""


def open_rows(source: SourceFile, key_columns: list[str], named: Sequence[str] = ()) -> Rows:
    """Open a single file, or the only readable file in a zip archive.

    See `open_path` for `key_columns` and `named`.
    """
    path = local_path(str(source.path))
    members = archive_members(path, source.member)
    if len(members) > 1:
        choices = format_list([str(member) for member in members])
        raise UserError(
            f"{path} holds several files. Choose one with {option('member')}: {choices}."
        )
    return open_path(path, shown_path(path), source, key_columns, named, member=members[0])


def open_path(
    path: Path,
    name: str,
    dialect: Dialect,
    key_columns: list[str],
    named: Sequence[str] = (),
    encodings: dict[str, str] | None = None,
    member: str | None = None,
    start: Bookmark | None = None,
) -> Rows:
    """Open a file with the reader for its suffix, and convert it if it is a known export.

    Args:
        path: The file.
        name: The file's name in messages.
        dialect: The user's options on how the file is written.
        key_columns: The column names that identify the header row, the text column first.
        named: The other columns that the user's options name.
        encodings: The encoding in which each file was last read, by name. Updated in place.
        member: The file to read, if `path` is a zip archive.
        start: Where an earlier reading of the file's first bytes ended, to take only later rows.

    Raises:
        CannotResume: If the rows before `start` might now be read in another way.
    """
    if not path.is_file():
        raise UserError(f"There is no file {path.absolute()}.")
    if member:
        name = f"{name}/{member}"
    content = Content(path, member)
    check_size(name, path.stat().st_size, MAX_FILE_BYTES, "a file")
    size = content.size(MAX_FILE_BYTES)
    if not size:
        raise EmptyFile(f"{name} is empty.")
    check_size(name, size, MAX_FILE_BYTES, "an unpacked file")
    read = READERS.get(content.suffix)
    if not read:
        raise UserError(
            f"{name}: the name must end in one of {', '.join(READABLE_SUFFIXES)}, .zip."
        )
    source = Source(
        content=content,
        name=name,
        dialect=dialect,
        key_columns=key_columns,
        named_columns=named,
        formats=candidate_formats(dialect.format),
        encodings={} if encodings is None else encodings,
        start=start,
    )
    rows = convert_export(read(source))
    if rows.format or content.is_packed:
        source.end.layout = ""  # An export's rows may refer to earlier ones.
    return with_path_columns(_resumed(rows, start) if start else rows)


def _resumed(rows: Rows, start: Bookmark) -> Rows:
    """Return only the rows after a bookmark, if the file's layout is still the same."""
    if rows.appended is None or rows.source.end.layout != start.layout:
        raise CannotResume
    rows.source.notices.clear()  # So far, they are about the first rows.
    return replace(rows, numbered=rows.appended)


def archive_members(path: Path, wanted: str | None) -> Sequence[str | None]:
    """Return the files to read in a zip archive, in natural order, or `[None]` for any other file.

    Args:
        path: The file.
        wanted: A member's name or a glob pattern. None selects every data file.
    """
    if path.suffix.lower() != ".zip" or not path.is_file():
        return [None]
    try:
        with ZipFile(path) as archive:
            sizes = {info.filename: info.file_size for info in archive.infolist()}
    except BadZipFile as error:
        raise UserError(f"{path} cannot be unpacked: {first_line(error)}") from None
    all_names = sorted(sizes, key=natural_sort_key)
    selected = _select_members(all_names, wanted)
    if not selected:
        wanted = wanted or "of texts"
        raise UserError(f"{path} has no file {wanted}. {suggest_choices(wanted, all_names)}")
    total_size = sum(sizes[name] for name in selected)
    check_size(str(path), total_size, MAX_FILE_BYTES, "an unpacked archive")
    return selected


def _select_members(names: list[str], wanted: str | None) -> list[str]:
    suffixes = {name: PurePath(name).suffix.lower() for name in names}
    readable = [
        name
        for name in names
        if suffixes[name] in READABLE_SUFFIXES and not is_ignored_file(PurePath(name).name)
    ]
    if wanted in readable:
        return [wanted]
    if wanted:
        return [name for name in readable if fnmatchcase(name, wanted)]
    # Scripts and compressed attachments are read only on request, or if there is nothing else.
    data_suffixes = READERS.keys() - {".js"}
    return [name for name in readable if suffixes[name] in data_suffixes] or readable


def natural_sort_key(name: str) -> list[str]:
    """Return a sort key that orders numbers by value, so that day2 comes before day10."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_ignored_file(name: str) -> bool:
    """Return whether a file is hidden, a readme or licence, or the lock file of an open workbook."""
    return name.startswith((".", "~$")) or name.lower() in ("readme.txt", "license.txt")
