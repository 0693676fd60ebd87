"""Excel and OpenDocument workbooks."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...core.corpus_spec import SourceFile
from ...core.errors import UserError, choices, first_line
from .rows import HEADER_SEARCH_ROWS, Rows, check_size, has_key, under_header

MAX_UNPACKED_BYTES = 2 * 2**30


def read_workbook(path: Path, source: SourceFile, key_columns: list[str]) -> Rows:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(path, unpacked, MAX_UNPACKED_BYTES, "an unpacked workbook")
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            name = _sheet(path, workbook, source.sheet, key_columns)
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            first_row = (sheet.start or (0, 0))[0] + 1
            grid = enumerate(sheet.to_python(), first_row)
    except CalamineError as error:
        raise UserError(f"{path} cannot be opened as a workbook: {first_line(error)}") from None
    return Rows(str(path), *under_header(str(path), grid, key_columns))


def _sheet(
    path: Path, workbook: CalamineWorkbook, wanted: str | None, key_columns: list[str]
) -> str:
    if wanted:
        if wanted not in workbook.sheet_names:
            raise UserError(
                f"{path} has no sheet '{wanted}'. {choices(wanted, workbook.sheet_names)}"
            )
        return wanted
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0]
    tops = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
            nrows=HEADER_SEARCH_ROWS
        )
        for name in visible
    }
    fitting = [name for name, top in tops.items() if any(has_key(row, key_columns) for row in top)]
    if len(fitting) > 1:
        raise UserError(
            f"{path} has texts in the sheets {', '.join(fitting)}. Choose with --sheet."
        )
    return (fitting or [name for name, top in tops.items() if top] or workbook.sheet_names)[0]
