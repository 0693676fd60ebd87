"""The one reader of users' files. It streams, and no cell is ever retyped."""

from ...core.corpus_spec import SourceFile
from ...core.errors import UserError
from ...core.store import local_path
from .delimited import read_delimited
from .json_files import read_json
from .rows import Rows, check_size
from .simple import read_lines, read_parquet
from .workbook import read_workbook

MAX_FILE_BYTES = 20 * 2**30
_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), read_json),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    ".txt": read_lines,
}


def open_rows(source: SourceFile, key_columns: list[str]) -> Rows:
    """The header is the first row that holds one of `key_columns`."""
    path = local_path(str(source.path))
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if not (read := _READERS.get(path.suffix.lower())):
        raise UserError(f"{path}: the name must end in one of {', '.join(_READERS)}.")
    if not path.stat().st_size:
        raise UserError(f"{path} is empty.")
    check_size(path, path.stat().st_size, MAX_FILE_BYTES, "a file")
    return read(path, source, key_columns)
