"""Excel and OpenDocument workbooks."""

from typing import IO, Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...core.errors import UserError, first_line, suggest_choices
from .header import TOP_ROWS, read_grid
from .rows import Rows, Source, check_size

MAX_UNPACKED_BYTES = 2 * 2**30


def read_workbook(source: Source) -> Rows:
    source.check_size(MAX_UNPACKED_BYTES, "a workbook")
    try:
        with source.content.seekable() as file, _opened(source, file) as workbook:
            merges = source.content.suffix != ".ods"  # The library knows none there.
            sheet = workbook.get_sheet_by_name(_sheet(source, workbook), load_merged_cells=merges)
            return read_grid(source, enumerate(_cells(sheet), (sheet.start or (0, 0))[0] + 1))
    except CalamineError as error:
        raise UserError(
            f"{source.name} cannot be opened as a workbook: {first_line(error)}"
        ) from None


def _opened(source: Source, file: IO[bytes]) -> CalamineWorkbook:
    if is_zipfile(file):
        with ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(source.name, unpacked, MAX_UNPACKED_BYTES, "an unpacked workbook")
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """A cell that is merged down a column stands in each of its rows."""
    cells, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        rows = cells[first - top : last - top + 1] if first >= top else []
        if rows and column == last_column and 0 <= column - left < len(rows[0]):
            for row in rows[1:]:
                row[column - left] = rows[0][column - left]
    return cells


def _sheet(source: Source, workbook: CalamineWorkbook) -> str:
    names = workbook.sheet_names
    if wanted := source.dialect.sheet:
        if wanted not in names:
            raise UserError(
                f"{source.name} has no sheet '{wanted}'. {suggest_choices(wanted, names)}"
            )
        return wanted
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0]
    tops = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)
        for name in visible
    }
    filled = [name for name, top in tops.items() if top]
    keyed = [name for name in filled if any(map(source.is_header, tops[name]))]
    if len(fitting := keyed or filled) > 1:
        raise UserError(
            f"{source.name} may have texts in the sheets {', '.join(fitting)}. Choose with --sheet."
        )
    return (fitting or names)[0]
