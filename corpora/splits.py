"""Which split each row is in."""

import polars as pl

from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError
from ..core.labels import fold
from .table import FILE_SPLIT, Table

SPLIT_NAMES: dict[str, str] = {
    **dict.fromkeys(("train", "training", "treino", "treinamento"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation", "validacao", "desenvolvimento"), "dev"),
    **dict.fromkeys(("test", "testing", "teste"), "test"),
}


def read_splits(table: Table, spec: CorpusSpec) -> tuple[str | None, pl.Series]:
    """The column that says so, unless the files do, and each row's split."""
    by_file = table.frame[FILE_SPLIT]
    if not by_file.has_nulls():
        return None, by_file
    column = table.column(spec.split_column) if spec.split_column else table.find("split")
    if not column:
        if by_file.count():
            raise UserError(f"{spec.name}: give every file a split, or none.")
        return None, by_file
    cells = by_file.fill_null(table.frame[column]).fill_null("")
    names = {cell: SPLIT_NAMES.get(fold(cell)) for cell in cells.unique(maintain_order=True)}
    for cell, name in names.items():
        if name is None:
            table.fail(cells == cell, f"'{cell}' in column '{column}' is not train, dev or test.")
    return column, cells.replace_strict(names)
