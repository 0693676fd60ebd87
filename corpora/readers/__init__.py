"""The one reader of users' files. It streams, and no cell is ever retyped.

Where a file has one reading, it is taken. Where it has two, the error names the option to settle it.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

from ...core.errors import EmptyFile, UserError, first_line, suggest_choices
from ...core.wording import format_list
from ...workspace.files import local_path
from ..formats import converting
from ..formats.recognising import candidates
from ..spec import MAX_FILE_BYTES, Dialect, SourceFile
from . import statistical
from .delimited import read_delimited
from .json_files import read_json
from .packing import COMPRESSIONS, Content
from .parquet import read_parquet
from .paths import with_path_columns
from .plain_text import read_text
from .rows import Rows, Source, check_size
from .workbook import read_workbook

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".js"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys(statistical.ENDINGS, statistical.read_statistical),
    ".txt": read_text,
}
ENDINGS = (*READERS, *COMPRESSIONS)


def open_rows(source: SourceFile, key_columns: list[str], named: Sequence[str] = ()) -> Rows:
    """Opens one file of the user's, which may be the only one in a zip archive."""
    path = local_path(str(source.path))
    member, *others = members_of(path, source.member)
    if others:
        found = format_list([str(each) for each in (member, *others)])
        raise UserError(f"{path} holds several files. Choose one with --member: {found}.")
    return open_path(path, str(path), source, key_columns, named, member=member)


def open_path(
    path: Path,
    name: str,
    dialect: Dialect,
    key_columns: list[str],
    named: Sequence[str] = (),
    encodings: dict[str, str] | None = None,
    member: str | None = None,
) -> Rows:
    """Opens a file's rows.

    Args:
        path: The file.
        name: What messages call it.
        dialect: How it is written.
        key_columns: The names by which its header is known, first that of the texts.
        named: The other columns that options name.
        encodings: By files' names, the encodings that they were last read in. It is updated.
        member: The file to read, if `path` is a zip archive.
    """
    if not path.is_file():
        raise UserError(f"There is no file {path.absolute()}.")
    content, name = Content(path, member), f"{name}/{member}" if member else name
    check_size(name, path.stat().st_size, MAX_FILE_BYTES, "a file")
    if not (size := content.size(MAX_FILE_BYTES)):
        raise EmptyFile(f"{name} is empty.")
    check_size(name, size, MAX_FILE_BYTES, "an unpacked file")
    if not (read := READERS.get(content.suffix)):
        raise UserError(f"{name}: the name must end in one of {', '.join(ENDINGS)}, .zip.")
    known = {} if encodings is None else encodings
    source = Source(content, name, dialect, key_columns, named, candidates(dialect.format), known)
    return with_path_columns(converting.as_export(read(source)))


def members_of(path: Path, wanted: str | None) -> Sequence[str | None]:
    """Returns the files to read in a zip archive, in order. Any other file gives one None."""
    if path.suffix.lower() != ".zip" or not path.is_file():
        return [None]
    try:
        with ZipFile(path) as archive:
            sizes = {each.filename: each.file_size for each in archive.infolist()}
    except BadZipFile as error:
        raise UserError(f"{path} cannot be unpacked: {first_line(error)}") from None
    inside = {name: PurePath(name) for name in sorted(sizes, key=natural_order)}
    names = [n for n, p in inside.items() if p.suffix.lower() in ENDINGS and not is_litter(p.name)]
    if wanted:
        names = [wanted] if wanted in names else [n for n in names if fnmatchcase(n, wanted)]
    else:  # Scripts and packed attachments are read only on request.
        names = [
            name for name in names if inside[name].suffix.lower() in READERS.keys() - {".js"}
        ] or names
    if not names:
        wanted = wanted or "of texts"
        raise UserError(f"{path} has no file {wanted}. {suggest_choices(wanted, inside)}")
    check_size(str(path), sum(map(sizes.__getitem__, names)), MAX_FILE_BYTES, "an unpacked archive")
    return names


def natural_order(name: str) -> list[str]:
    """The sort key that puts day2 before day10."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_litter(name: str) -> bool:
    """Whether a file is hidden, a note, or the lock that Excel keeps beside an open workbook."""
    return name.startswith((".", "~$")) or name.lower() in ("readme.txt", "license.txt")
