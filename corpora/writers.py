"""Writes rows to CSV, XLSX, JSON Lines or Parquet, a chunk at a time."""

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

_XLSX_ROWS, _XLSX_CELL_CHARACTERS, _XLSX_EXACT_NUMBERS = 1_048_576, 32_767, 10**15


@dataclass(frozen=True)
class Output:
    schema: pl.Schema
    """Parquet's column types. The other formats take each value as it comes."""
    chunks: Iterable[Sequence[Sequence[Any]]]
    delimiter: str = ","


def _csv(path: Path, output: Output) -> None:
    def text(value: Any, is_decimal: bool) -> str:
        cell = cell_text(value) or ""
        if not isinstance(value, float):
            return formula_safe(cell)
        # Readers guess a column's type from its first rows, so a decimal 0 must not look whole.
        cell = repr(value) if is_decimal and cell else cell
        # An Excel that separates cells by semicolons expects a decimal comma.
        return cell.replace(".", ",") if output.delimiter == ";" else cell

    decimals = [kind.is_float() for kind in output.schema.dtypes()]

    # Without a byte order mark, Excel misreads accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else output.delimiter)
        for rows in chain([[output.schema.names()]], output.chunks):
            writer.writerows(map(text, row, decimals) for row in rows)


def _json_lines(path: Path, output: Output) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in chain.from_iterable(output.chunks):
            finite = [None if isinstance(v, float) and not math.isfinite(v) else v for v in row]
            record = dict(zip(output.schema, finite, strict=True))
            file.write(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n")


def _xlsx(path: Path, output: Output) -> None:
    from xlsxwriter import Workbook

    options = {
        "constant_memory": True,
        "tmpdir": str(path.parent),
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "remove_timezone": True,
    }
    with Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(
            chain([output.schema.names()], chain.from_iterable(output.chunks))
        ):
            if number == _XLSX_ROWS:
                raise UserError(f"A sheet holds {_XLSX_ROWS:,} rows. Write CSV or Parquet instead.")
            for column, value in enumerate(row):
                is_number = isinstance(value, int | float) and abs(value) < _XLSX_EXACT_NUMBERS
                if is_number or isinstance(value, date):
                    sheet.write(number, column, value)
                elif text := cell_text(value):
                    sheet.write_string(number, column, text_cell(text, number))


def text_cell(text: str, row: int) -> str:
    """What to hand to XlsxWriter for a text."""
    if len(text) > _XLSX_CELL_CHARACTERS:
        raise UserError(f"Row {row} is too long for a cell. Write CSV instead.")
    # The library takes a text of this form for its own rich-text markup.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _parquet(path: Path, output: Output) -> None:
    as_text = [kind == pl.String for kind in output.schema.dtypes()]
    parts = []
    for rows in output.chunks:
        cells = [
            [cell_text(v) if t else v for v, t in zip(row, as_text, strict=True)] for row in rows
        ]
        parts.append(path.with_name(f"part-{len(parts)}"))
        pl.DataFrame(cells, output.schema, orient="row").write_parquet(parts[-1])
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


_WRITERS = {".csv": _csv, ".tsv": _csv, ".xlsx": _xlsx, ".jsonl": _json_lines, ".parquet": _parquet}


def check_destination(path: Path, source: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise UserError(f"{path}: the output's name must end in one of {', '.join(_WRITERS)}.")
    if path.exists() and source.exists() and path.samefile(source):
        raise UserError(f"{path} is the input file. Give the output another name.")


def write(path: Path, output: Output) -> None:
    """Writes the format that the path's ending names, with any scratch files in the same folder."""
    _WRITERS[path.suffix.lower()](path, output)
