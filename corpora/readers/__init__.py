"""The one reader of users' files. It streams, and no cell is ever retyped.

Where a file has one reading, it is taken. Where it has two, the error names the option to settle it.
"""

from pathlib import Path

from ...core.corpus_spec import MAX_FILE_BYTES, Dialect, SourceFile
from ...core.errors import EmptyFile, UserError
from ...runtime.files import local_path
from .delimited import read_delimited
from .json_files import read_json
from .parquet import read_parquet
from .plain_text import read_text
from .rows import Rows, Source, check_size
from .workbook import read_workbook

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    ".txt": read_text,
}


def open_rows(source: SourceFile, key_columns: list[str]) -> Rows:
    path = local_path(str(source.path))
    return open_path(path, str(path), source, key_columns)


def open_path(
    path: Path,
    name: str,
    dialect: Dialect,
    key_columns: list[str],
    encodings: dict[str, str] | None = None,
) -> Rows:
    """A header is known by one of `key_columns`. Messages call the file `name`."""
    if not path.is_file():
        raise UserError(f"There is no file {path.absolute()}.")
    if not (read := READERS.get(path.suffix.lower())):
        raise UserError(f"{name}: the name must end in one of {', '.join(READERS)}.")
    if not path.stat().st_size:
        raise EmptyFile(f"{name} is empty.")
    check_size(name, path.stat().st_size, MAX_FILE_BYTES, "a file")
    return read(Source(path, name, dialect, key_columns, {} if encodings is None else encodings))
