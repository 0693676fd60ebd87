"""Reading Excel and OpenDocument workbooks."""

from typing import IO, Any
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...core.errors import UserError, first_line, suggest_choices
from ...core.options import option
from .header import TOP_ROWS, read_grid
from .rows import Rows, Source, check_size

MAX_UNPACKED_BYTES = 2 * 2**30


def read_workbook(source: Source) -> Rows:
    """Read the sheet that the user named, or else the only one that can hold the texts."""
    source.check_size(MAX_UNPACKED_BYTES, "a workbook")
    try:
        with source.content.open_seekable() as file, _open_workbook(source, file) as workbook:
            sheet = workbook.get_sheet_by_name(
                _choose_sheet(source, workbook),
                load_merged_cells=source.content.suffix != ".ods",  # calamine finds none in ODS.
            )
            top, _ = sheet.start or (0, 0)
            return read_grid(source, enumerate(_unmerged_cells(sheet), top + 1))
    except CalamineError as error:
        raise UserError(
            f"{source.name} cannot be opened as a workbook: {first_line(error)}"
        ) from None


def _open_workbook(source: Source, file: IO[bytes]) -> CalamineWorkbook:
    """Open a workbook, unless it is a zip archive that would unpack to too many bytes."""
    if is_zipfile(file):
        with ZipFile(file) as archive:
            unpacked_size = sum(member.file_size for member in archive.infolist())
        check_size(source.name, unpacked_size, MAX_UNPACKED_BYTES, "an unpacked workbook")
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def _unmerged_cells(sheet: CalamineSheet) -> list[list[Any]]:
    """Return a sheet's rows, repeating a cell that is merged down a column in each of its rows."""
    cells = sheet.to_python()
    top, left = sheet.start or (0, 0)
    for (first_row, first_column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        if first_row < top or first_column != last_column:
            continue
        rows = cells[first_row - top : last_row - top + 1]
        column = first_column - left
        if rows and 0 <= column < len(rows[0]):
            for row in rows[1:]:
                row[column] = rows[0][column]
    return cells


def _choose_sheet(source: Source, workbook: CalamineWorkbook) -> str:
    """Return the name of the sheet to read: the user's, or the visible one that has a header."""
    names = workbook.sheet_names
    wanted = source.dialect.sheet
    if wanted:
        if wanted not in names:
            raise UserError(
                f"{source.name} has no sheet '{wanted}'. {suggest_choices(wanted, names)}"
            )
        return wanted
    visible = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(visible) == 1:
        return visible[0]
    top_rows = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=TOP_ROWS)
        for name in visible
    }
    non_empty = [name for name, rows in top_rows.items() if rows]
    with_header = [name for name in non_empty if any(map(source.is_header, top_rows[name]))]
    candidates = with_header or non_empty
    if len(candidates) > 1:
        raise UserError(
            f"{source.name} may have texts in the sheets {', '.join(candidates)}. "
            f"Choose with {option('sheet')}."
        )
    return (candidates or names)[0]
