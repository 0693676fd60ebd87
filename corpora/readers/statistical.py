"""Reading SPSS and Stata files."""

from typing import IO, Any

from ...core.errors import UserError, first_line
from .rows import Rows, Source, check_columns

SUFFIXES = (".sav", ".zsav", ".dta")
MAX_BYTES = 2**30


def read_statistical(source: Source) -> Rows:
    """Read a survey's variables as columns. Missing values, user-defined ones too, are empty."""
    from pyreadstat import PyreadstatError, ReadstatError

    source.check_size(MAX_BYTES, "an SPSS or Stata file")
    try:
        with source.content.open_seekable() as file:
            variables = read_variables(file, source.content.suffix, source.dialect.encoding)
    except (PyreadstatError, ReadstatError, UnicodeError) as error:
        raise UserError(
            f"{source.name} cannot be read as an SPSS or Stata file: {first_line(error)}"
        ) from None
    columns = list(variables)
    check_columns(source.name, columns)
    return Rows(source, columns, enumerate(zip(*variables.values(), strict=True), 1))


def read_variables(
    file: IO[bytes], suffix: str, encoding: str | None = None
) -> dict[str, list[Any]]:
    """Return each variable's values, replaced by their value labels if all of them have one."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if suffix == ".dta" else pyreadstat.read_sav
    variables, metadata = read(file, encoding=encoding, output_format="dict")
    for name, labels in metadata.variable_value_labels.items():
        # A rating scale often labels only its ends, and must then stay numeric.
        if all(value in labels for value in variables[name] if value is not None):
            variables[name] = list(map(labels.get, variables[name]))
    return variables
