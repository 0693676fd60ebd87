"""All the words in a file, for finding out whether it holds a text."""

import html
import io
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile

import polars as pl
from python_calamine import CalamineWorkbook

from ..corpora.readers import READERS, statistical
from ..corpora.readers.packing import COMPRESSIONS

_CHUNK_BYTES = 2**23
_MARKUP = (".html", ".htm", ".xml", ".svg", ".graphml")
_OTHER_TEXT_FILES = ("", ".yaml", ".yml", ".jinja", ".md", ".tex", ".sha256", ".tar", *_MARKUP)


def contents(file: IO[bytes], name: str) -> Iterator[str]:
    """In pieces. A text file is tried in each encoding that people save in."""
    match PurePosixPath(name).suffix.lower():
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            workbook = CalamineWorkbook.from_filelike(file)
            for sheet in (
                workbook.get_sheet_by_name(n, load_merged_cells=False) for n in workbook.sheet_names
            ):
                yield "\n".join(str(cell) for row in sheet.to_python() for cell in row)
        case ".parquet" | ".pq":
            for part in pl.read_parquet(file).iter_slices():
                yield "\n".join(str(cell) for row in part.rows() for cell in row)
        case ending if ending in statistical.ENDINGS:
            for cells in statistical.variables_in(file, ending).values():
                yield "\n".join(map(str, cells))
        case ending if ending in COMPRESSIONS:
            with COMPRESSIONS[ending](file) as unpacked:
                yield from contents(unpacked, name[: -len(ending)])
        case ".zip":
            with ZipFile(file) as archive:
                for member in archive.namelist():
                    yield from contents(io.BytesIO(archive.read(member)), member)
        case ending:
            overlap = b""
            while chunk := file.read(_CHUNK_BYTES):
                piece, overlap = overlap + chunk, chunk[-8192:]
                codes = ("utf-16-le", "utf-16-be") if b"\0" in piece else ()
                for code in (*codes, "utf-8", *["cp1252"] * (not piece.isascii())):
                    text = piece.decode(code, "replace")
                    yield html.unescape(text) if ending in _MARKUP else text
            if ending not in (*READERS, *_OTHER_TEXT_FILES):
                raise ValueError(f"{name} may hold its words in a form that is not known here")
