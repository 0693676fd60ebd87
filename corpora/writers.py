"""Writing rows to CSV, XLSX, JSON Lines or Parquet, a chunk at a time."""

import json
import math
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from ..core.errors import UserError
from ..core.wording import formula_safe
from .readers.rows import cell_text

_XLSX_MAX_ROWS = 1_048_576
_XLSX_MAX_CELL_CHARACTERS = 32_767
_XLSX_MAX_EXACT_NUMBER = 10**15
# A little more than `formula_safe` escapes, since Python and polars disagree on what is white space.
_MAY_BE_FORMULA = r"^[\s\x1c-\x1f=+@-]"
_PLAIN_FLOATS = (1e-4, 1e15)
"""The magnitudes between which polars writes a float exactly as Python does."""
Chunk = pl.DataFrame | Sequence[Sequence[Any]]
"""Some rows: a data frame, which is written many times as fast, or lists of values of any type."""


@dataclass(frozen=True)
class Output:
    """A table to write."""

    schema: pl.Schema
    """The columns. Parquet takes their types, while the other formats follow each value's type."""
    chunks: Iterable[Chunk]
    """The rows, without the header. They are iterated once."""
    delimiter: str = ","
    """The delimiter of a .csv file."""


def check_destination(path: Path, source: Path | None) -> None:
    """Refuse an output path that has an unknown suffix, or that is the input file."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the output's name must end in one of {', '.join(_WRITERS)}.")
    if source and path.exists() and source.exists() and path.samefile(source):
        raise UserError(f"{path} is the input file. Give the output another name.")


def write(path: Path, output: Output) -> None:
    """Write the format that the path's suffix names. Scratch files may be left in its folder."""
    _WRITERS[path.suffix.lower()](path, output)


def text_cell(text: str, row: int) -> str:
    """Return a text in the form that XlsxWriter stores literally, or refuse it if it is too long."""
    if len(text) > _XLSX_MAX_CELL_CHARACTERS:
        raise UserError(f"Row {row} is too long for a cell. Write CSV instead.")
    # The library takes a text of this form for its own rich-text markup.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _rows(output: Output) -> Iterator[Sequence[Any]]:
    for chunk in output.chunks:
        yield from chunk.iter_rows() if isinstance(chunk, pl.DataFrame) else chunk


def _columns(chunk: Chunk) -> Iterable[pl.Series | Sequence[Any]]:
    return chunk if isinstance(chunk, pl.DataFrame) else zip(*chunk, strict=True)


def _write_csv(path: Path, output: Output) -> None:
    separator = "\t" if path.suffix == ".tsv" else output.delimiter
    # An Excel that separates cells by semicolons expects a decimal comma.
    decimal_mark = "," if output.delimiter == ";" else "."
    with path.open("wb") as file:
        file.write(BOM_UTF8)  # Without it, Excel misreads accents.
        for chunk in filter(len, chain([[output.schema.names()]], output.chunks)):
            columns = zip(_columns(chunk), output.schema.dtypes(), strict=True)
            frame = pl.DataFrame(
                [
                    # As null, an empty cell is written without quotes.
                    _csv_column(cells, dtype, decimal_mark).replace("", None).alias(str(index))
                    for index, (cells, dtype) in enumerate(columns)
                ]
            )
            frame.write_csv(file, include_header=False, separator=separator, line_terminator="\r\n")


def _csv_column(
    cells: pl.Series | Sequence[Any], dtype: pl.DataType, decimal_mark: str
) -> pl.Series:
    """Apply `_csv_cell` to a column. Only the cells that a cast would get wrong pass through Python."""

    def format_cells(values: Iterable[Any]) -> pl.Series:
        is_float = dtype.is_float()
        texts = [_csv_cell(value, is_float, decimal_mark) for value in values]
        return pl.Series(texts, dtype=pl.String)

    if not isinstance(cells, pl.Series):
        return format_cells(cells)
    if dtype.is_integer():
        return cells.cast(pl.String)
    if dtype == pl.String:
        texts = cells.clone()
        is_special = cells.str.contains(_MAY_BE_FORMULA)
    elif dtype == pl.Float64:
        texts = cells.cast(pl.String).str.replace(".", decimal_mark, literal=True)
        is_special = (cells != 0) & ~cells.abs().is_between(*_PLAIN_FLOATS)
    else:
        return format_cells(cells)
    rows = is_special.arg_true()
    return texts.scatter(rows, format_cells(cells.gather(rows))) if len(rows) else texts


def _csv_cell(value: Any, is_float_column: bool, decimal_mark: str) -> str:
    cell = cell_text(value) or ""
    if not isinstance(value, float):
        return formula_safe(cell)
    if is_float_column and cell:
        # Readers guess a column's type from its first rows, so 0.0 must not be written as 0.
        cell = repr(value)
    return cell.replace(".", decimal_mark)


def _write_json_lines(path: Path, output: Output) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in _rows(output):
            # JSON has no NaN and no infinity.
            values = [
                None if isinstance(value, float) and not math.isfinite(value) else value
                for value in row
            ]
            record = dict(zip(output.schema, values, strict=True))
            file.write(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n")


def _write_xlsx(path: Path, output: Output) -> None:
    from xlsxwriter import Workbook

    options = {
        "constant_memory": True,
        "tmpdir": str(path.parent),
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "remove_timezone": True,
    }
    rows = chain([output.schema.names()], _rows(output))
    with Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            if number == _XLSX_MAX_ROWS:
                raise UserError(
                    f"A sheet holds {_XLSX_MAX_ROWS:,} rows. Write CSV or Parquet instead."
                )
            for column, value in enumerate(row):
                # Excel would round a longer number, such as a post's id, so that is written as text.
                is_number = isinstance(value, int | float) and abs(value) < _XLSX_MAX_EXACT_NUMBER
                if is_number or isinstance(value, date):
                    sheet.write(number, column, value)
                    continue
                text = cell_text(value)
                if text:
                    sheet.write_string(number, column, text_cell(text, number))


def _write_parquet(path: Path, output: Output) -> None:
    """Write each chunk to a file of its own, and then stream those into one."""
    are_text_columns = [dtype == pl.String for dtype in output.schema.dtypes()]

    def convert(row: Sequence[Any]) -> list[Any]:
        cells = zip(row, are_text_columns, strict=True)
        return [cell_text(value) if is_text else value for value, is_text in cells]

    parts = []
    for index, chunk in enumerate(output.chunks):
        if not isinstance(chunk, pl.DataFrame):
            chunk = pl.DataFrame(list(map(convert, chunk)), output.schema, orient="row")
        parts.append(path.with_name(f"part-{index}"))
        chunk.write_ipc(parts[-1], compression="lz4")
    pl.scan_ipc(parts, glob=False).sink_parquet(path)


_WRITERS = {
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".xlsx": _write_xlsx,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
