"""Which split each row is in."""

import polars as pl

from ..core.chunked import coded
from ..core.errors import UserError
from ..core.labels import normalize_name
from .spec import CorpusSpec
from .table import FILE_SPLIT, Table

SPLIT_NAMES: dict[str, str] = {
    **dict.fromkeys(("train", "training", "treino", "treinamento"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation", "validacao", "desenvolvimento"), "dev"),
    **dict.fromkeys(("test", "testing", "teste"), "test"),
}


def with_splits(table: Table, spec: CorpusSpec) -> tuple[Table, str | None]:
    """With each row's split in FILE_SPLIT. Also the column that says so, unless the files do."""
    is_given = table.frame.each(FILE_SPLIT, pl.Series.is_not_null)
    if is_given.all():
        return table, None
    column = table.column(spec.split_column) if spec.split_column else table.find("split")
    if not column:
        if is_given.any():
            raise UserError(f"{spec.name}: give every file a split, or none.")
        return table, None
    pairs = zip(table.frame.cells(FILE_SPLIT), table.frame.cells(column), strict=True)
    cells, codes = coded(by_file.fill_null(own).fill_null("") for by_file, own in pairs)
    names = pl.Series([SPLIT_NAMES.get(normalize_name(cell)) for cell in cells], dtype=pl.String)
    for at in names.is_null().arg_true():
        table.fail(codes == at, f"'{cells[at]}' in column '{column}' is not train, dev or test.")
    splits = (names.gather(codes[span]) for span in table.frame.spans())
    return Table(table.name, table.frame.with_chunks(FILE_SPLIT, splits)), column
