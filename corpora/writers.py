"""Writing rows to CSV, XLSX, JSON Lines or Parquet, a chunk at a time."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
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


@dataclass(frozen=True)
class Output:
    """A table to write."""

    schema: pl.Schema
    """The columns. Parquet takes their types, while the other formats follow each value's type."""
    chunks: Iterable[Sequence[Sequence[Any]]]
    """Lists of rows, without the header. They are iterated once."""
    delimiter: str = ","
    """The delimiter of a .csv file."""


def check_destination(path: Path, source: Path) -> None:
    """Refuse an output path that has an unknown suffix, or that is the input file."""
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the output's name must end in one of {', '.join(_WRITERS)}.")
    if path.exists() and source.exists() and path.samefile(source):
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


def _write_csv(path: Path, output: Output) -> None:
    def format_cell(value: Any, is_float_column: bool) -> str:
        cell = cell_text(value) or ""
        if not isinstance(value, float):
            return formula_safe(cell)
        if is_float_column and cell:
            # Readers guess a column's type from its first rows, so 0.0 must not be written as 0.
            cell = repr(value)
        # An Excel that separates cells by semicolons expects a decimal comma.
        return cell.replace(".", ",") if output.delimiter == ";" else cell

    are_float_columns = [dtype.is_float() for dtype in output.schema.dtypes()]
    # Without a byte order mark, Excel misreads accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else output.delimiter)
        for rows in chain([[output.schema.names()]], output.chunks):
            writer.writerows(map(format_cell, row, are_float_columns) for row in rows)


def _write_json_lines(path: Path, output: Output) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in chain.from_iterable(output.chunks):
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
    rows = chain([output.schema.names()], chain.from_iterable(output.chunks))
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
    for index, rows in enumerate(output.chunks):
        part = path.with_name(f"part-{index}")
        pl.DataFrame(list(map(convert, rows)), output.schema, orient="row").write_parquet(part)
        parts.append(part)
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


_WRITERS = {
    ".csv": _write_csv,
    ".tsv": _write_csv,
    ".xlsx": _write_xlsx,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
