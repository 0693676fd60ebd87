"""Options for the commands that read a user's file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.errors import UserError

if TYPE_CHECKING:
    from ..core.corpus_spec import Layout, SourceFile


def _option(about: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=about, metavar=metavar)


TextColumn = Annotated[str | None, _option("The column with the texts. Default: text or texto.")]
IdColumn = Annotated[
    str | None, _option("The column with unique ids. Default: id, if there is one.")
]
LabelColumn = Annotated[str | None, _option("The column that names each text's labels.")]
LabelColumns = Annotated[str | None, _option("One column for each emotion.", "A,B,C")]
Emotions = Annotated[str | None, _option("Your own label set.", "A,B,C")]
Language = Annotated[str | None, _option("A two-letter code, such as pt or en.", "CODE")]
Sheet = Annotated[str | None, _option("The workbook's sheet, if several hold texts.", "NAME")]
Encoding = Annotated[str | None, _option("If it is not UTF-8, UTF-16 or Windows-1252.", "NAME")]
LabelMap = Annotated[
    list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Rename a label; repeatable.")
]
LabelMode = Annotated[
    Literal["auto", "single", "multi", "none"],
    typer.Option(help="One label for each text, any number, or no labels."),
]


def source(file: str, sheet: str | None, encoding: str | None) -> "SourceFile":
    from ..core.corpus_spec import SourceFile

    if "://" not in file and not Path(file).expanduser().is_file():
        raise UserError(f"There is no file {file}.")
    path = file if "://" in file else str(Path(file).expanduser().absolute())
    return SourceFile(path=path, sheet=sheet, encoding=encoding)


def layout(
    label_columns: str | None = None,
    emotions: str | None = None,
    label_map: list[str] | None = None,
    **fields: str | None,
) -> "Layout":
    from ..core.corpus_spec import Layout
    from ..core.specs import validated

    pairs = [pair.split("=") for entry in label_map or () for pair in listed(entry)]
    if any(len(pair) != 2 for pair in pairs):
        raise UserError("Write each --map as OLD=NEW.")
    lists = {"label_columns": listed(label_columns), "emotions": listed(emotions)}
    return validated(Layout, {**fields, **lists, "label_map": dict(pairs)}, "Options")


def listed(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]


def checked_language(code: str | None) -> str | None:
    from ..core.specs import language_code

    try:
        return code and language_code(code)
    except ValueError as error:
        raise UserError(f"--language: {error}.") from None
