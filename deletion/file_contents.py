"""Extracting all the text in a file of any format, to search it for deleted texts."""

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
_OVERLAP_BYTES = 8192
"""How much of a chunk is repeated before the next, so that a text across the cut is found."""
_MARKUP = (".html", ".htm", ".xml", ".svg", ".graphml")
_OTHER_TEXT_FILES = ("", ".yaml", ".yml", ".jinja", ".md", ".tex", ".sha256", ".tar", *_MARKUP)


def extract_text(file: IO[bytes], name: str) -> Iterator[str]:
    """Yield a file's text in pieces. The suffix of `name` gives its format.

    Raises:
        ValueError: For an unknown format, after its bytes were yielded as plain text.
    """
    match PurePosixPath(name).suffix.lower():
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            workbook = CalamineWorkbook.from_filelike(file)
            for sheet_name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
                yield "\n".join(str(cell) for row in sheet.to_python() for cell in row)
        case ".parquet" | ".pq":
            for part in pl.read_parquet(file).iter_slices():
                yield "\n".join(str(cell) for row in part.rows() for cell in row)
        case suffix if suffix in statistical.SUFFIXES:
            for cells in statistical.read_variables(file, suffix).values():
                yield "\n".join(map(str, cells))
        case suffix if suffix in COMPRESSIONS:
            with COMPRESSIONS[suffix](file) as unpacked:
                yield from extract_text(unpacked, name[: -len(suffix)])
        case ".zip":
            with ZipFile(file) as archive:
                for member in archive.namelist():
                    yield from extract_text(io.BytesIO(archive.read(member)), member)
        case suffix:
            for text in _decode_in_every_encoding(file):
                yield html.unescape(text) if suffix in _MARKUP else text
            if suffix not in (*READERS, *_OTHER_TEXT_FILES):
                raise ValueError(f"{name} may hold its words in a form that is not known here")


def _decode_in_every_encoding(file: IO[bytes]) -> Iterator[str]:
    """Yield each chunk of a file once for every common encoding that it may be in."""
    overlap = b""
    while chunk := file.read(_CHUNK_BYTES):
        data = overlap + chunk
        overlap = chunk[-_OVERLAP_BYTES:]
        if b"\0" in data:
            yield data.decode("utf-16-le", "replace")
            yield data.decode("utf-16-be", "replace")
        yield data.decode("utf-8", "replace")
        if not data.isascii():
            yield data.decode("cp1252", "replace")
