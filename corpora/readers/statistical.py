"""SPSS and Stata files."""

from typing import IO, Any

from ...core.errors import UserError, first_line
from .rows import Rows, Source, checked_columns

ENDINGS = (".sav", ".zsav", ".dta")
MAX_BYTES = 2**30


def read_statistical(source: Source) -> Rows:
    """Reads a survey's variables as columns. A missing value, a user-defined one too, is empty."""
    from pyreadstat import PyreadstatError, ReadstatError

    source.check_size(MAX_BYTES, "an SPSS or Stata file")
    try:
        with source.content.seekable() as file:
            columns = variables_in(file, source.content.suffix, source.dialect.encoding)
    except (PyreadstatError, ReadstatError, UnicodeError) as error:
        raise UserError(
            f"{source.name} cannot be read as an SPSS or Stata file: {first_line(error)}"
        ) from None
    rows = enumerate(zip(*columns.values(), strict=True), 1)
    return Rows(source, checked_columns(source.name, list(columns)), rows)


def variables_in(file: IO[bytes], suffix: str, encoding: str | None = None) -> dict[str, list[Any]]:
    """Returns each variable's values, as their labels where every one of them has a label."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    columns, about = read(file, encoding=encoding, output_format="dict")
    for name, labels in about.variable_value_labels.items():
        # A rating scale often names only its ends, and must then stay numbers.
        if all(value in labels for value in columns[name] if value is not None):
            columns[name] = list(map(labels.get, columns[name]))
    return columns
