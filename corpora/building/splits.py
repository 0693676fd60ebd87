"""Reading each row's split: train, dev or test."""

import polars as pl

from ...core.chunked import factorize
from ...core.errors import UserError
from ...core.labels import normalize_name
from ..spec import CorpusSpec
from ..table import FILE_SPLIT, Table

SPLIT_NAMES: dict[str, str] = {
    **dict.fromkeys(("train", "training", "treino", "treinamento"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation", "validacao", "desenvolvimento"), "dev"),
    **dict.fromkeys(("test", "testing", "teste"), "test"),
}
"""The split that each normalised name stands for."""


def assign_splits(table: Table, spec: CorpusSpec) -> tuple[Table, str | None]:
    """Fill FILE_SPLIT from a split column, for the rows whose file has no split.

    Returns:
        The table, and the split column if one was read.
    """
    is_given = table.frame.evaluate(FILE_SPLIT, pl.Series.is_not_null)
    if is_given.all():
        return table, None
    column = table.column(spec.split_column) if spec.split_column else table.find("split")
    if not column:
        if is_given.any():
            raise UserError(f"{spec.name}: give every file a split, or none.")
        return table, None
    pairs = zip(table.frame.cells(FILE_SPLIT), table.frame.cells(column), strict=True)
    cells, codes = factorize(by_file.fill_null(by_row).fill_null("") for by_file, by_row in pairs)
    names = pl.Series([SPLIT_NAMES.get(normalize_name(cell)) for cell in cells], dtype=pl.String)
    if names.has_nulls():
        code = names.is_null().arg_true()[0]
        table.fail(
            codes == code, f"'{cells[code]}' in column '{column}' is not train, dev or test."
        )
    splits = (names.gather(codes[span]) for span in table.frame.spans())
    return Table(table.name, table.frame.with_chunks(FILE_SPLIT, splits)), column
