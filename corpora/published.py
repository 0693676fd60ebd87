"""Reads a published file, whose hash and so whose dialect are known."""

from zipfile import ZipFile

import polars as pl

from ..core.corpus_spec import SourceFile
from .download import fetch
from .table import ROW, Table


def read_published(source: SourceFile) -> Table:
    assert source.download
    path = fetch(source.download)
    if source.member:
        with ZipFile(path) as archive:
            content = archive.read(source.member)
    else:
        content = path.read_bytes()
    frame = pl.read_csv(
        content,
        separator=source.delimiter or ",",
        has_header=not source.columns,
        new_columns=source.columns,
        infer_schema=False,
    )
    return Table(source.label, frame.with_row_index(ROW, offset=1 if source.columns else 2))
