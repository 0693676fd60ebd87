"""Passing a pandas or polars data frame to a flow, which reads files."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from ..core.errors import UserError, first_line
from ..workspace.files import FRAMES_FOLDER
from ..workspace.settings import Settings


@contextmanager
def as_file(frame: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the path of a temporary file that holds the frame, and the options for reading it.

    As the file that its own library writes, a frame gets every check that the readers make.
    """
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    is_pandas = hasattr(frame, "to_csv") and hasattr(frame, "columns")
    if not is_pandas and not isinstance(frame, pl.DataFrame):
        raise UserError(f"Give a pandas or polars DataFrame, not a {type(frame).__name__}.")
    if not len(frame):
        raise UserError("The frame has no rows.")
    with TemporaryDirectory(dir=Settings().folder(FRAMES_FOLDER)) as folder:
        save = _save_pandas if is_pandas else _save_polars
        yield save(frame, Path(folder))


def _save_polars(frame: pl.DataFrame, folder: Path) -> tuple[str, dict[str, Any]]:
    path = folder / "frame.parquet"
    try:
        frame.write_parquet(path)
    except pl.exceptions.PolarsError as error:
        raise UserError(f"The frame cannot be read: {first_line(error)}") from None
    return str(path), {}


def _save_pandas(frame: Any, folder: Path) -> tuple[str, dict[str, Any]]:
    if frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise UserError("The frame's column names must be unique, and of one level.")
    index_columns = [name for name in frame.index.names if name and name not in frame.columns]
    if index_columns:
        frame = frame.reset_index(index_columns)
    path = folder / "frame.csv"
    frame.to_csv(path, index=False, quoting=csv.QUOTE_ALL, errors="replace")
    return str(path), {
        "delimiter": ",",
        "quoting": "standard",
        "encoding": "utf-8",
        "header_row": 1,
    }
