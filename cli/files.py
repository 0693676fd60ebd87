"""Options for the commands that read a user's file. Each is a field of a spec, under its name."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.errors import UserError
from ..workspace.settings import user_path

if TYPE_CHECKING:
    from ..corpora.spec import Layout, SourceFile

_NAMES, _PAIRS = "A,B,C", "OLD=NEW"
_NEGATABLE = {"raw_texts": "--raw-texts/--no-raw-texts"}
"""A stored corpus keeps these until it is told otherwise."""
Language = Annotated[
    str | None, typer.Option(help="A language code, such as pt or en.", metavar="CODE")
]


@dataclass(frozen=True)
class Flag:
    about: str
    metavar: str | None = None
    kind: Any = str


READING = {
    "text_column": Flag(
        "The column or dotted path of the texts. Default: text or texto.", "COLUMN"
    ),
    "id_column": Flag("The column with the ids. Default: id, if there is one.", "COLUMN"),
    "raw_texts": Flag("Keep HTML escapes, mojibake and placeholders as they are.", kind=bool),
    "format": Flag("An export's format or its YAML file, or none. Default: auto.", "NAME"),
    "records": Flag("The key or dotted path that holds a JSON file's records.", "KEY"),
    "member": Flag("The file to read in a zip archive, or a pattern.", "NAME"),
    "sheet": Flag("The workbook's sheet.", "NAME"),
    "columns": Flag("Column names, for a file without a header.", _NAMES),
    "header_row": Flag("The row that names the columns.", "N", int),
    "delimiter": Flag("The character between cells, or the word tab.", "CHAR"),
    "quoting": Flag("How quotes are meant.", kind=Literal["standard", "none", "backslash"]),
    "encoding": Flag("If it is not UTF-8, Windows-1252 or marked UTF-16.", "NAME"),
}
"""Every command that reads a file has these."""
LABELS = {
    "row_numbers": Flag("Number the rows from 1, in place of the file's ids.", kind=bool),
    "label_column": Flag("The column that names each text's labels.", "COLUMN"),
    "label_columns": Flag("One column for each emotion.", _NAMES),
    "emotions": Flag("Your own label set.", _NAMES),
    "label_names": Flag("The labels 0, 1, 2, or the places of a vector.", _NAMES),
    "label_map": Flag("Rename a label; repeatable.", _PAIRS),
    "other_labels": Flag("What to do with unknown labels.", kind=Literal["error", "ignore"]),
    "cell_values": Flag("Read a value as present, absent or 'not annotated'.", _PAIRS),
    "blanks": Flag("What an empty label cell means.", kind=Literal["absent", "unannotated"]),
}
ANNOTATIONS = {
    "present_from": Flag("For intensities: present from this value.", "NUMBER", float),
    "annotator_column": Flag("Names the annotator, if each row is one vote.", "COLUMN"),
}
CORPUS = {
    "combine": Flag("Any of several label columns makes an emotion present.", kind=Literal["any"]),
    "labels": Flag(
        "One label for each text, any number, or no labels.",
        kind=Literal["auto", "single", "multi", "none"],
    ),
    "keep_neutral": Flag("Score neutral as a label of a multi-label corpus.", kind=bool),
    "annotator_columns": Flag("Columns that each hold one person's label.", _NAMES),
    "split_column": Flag("Holds train, dev or test.", "COLUMN"),
    "group_column": Flag(
        "Texts with one value here, such as an author, belong together.", "COLUMN"
    ),
    "drop_columns": Flag("Columns that must never be stored.", _NAMES),
    "each_file": Flag(
        "What each of several files holds.",
        kind=Literal["auto", "part", "split", "emotion", "annotator"],
    ),
    "where": Flag("Keep the rows that meet this condition.", "SQL"),
    "min_words": Flag("Keep the texts with this many words or more.", "N", int),
    "drop_labels": Flag("Drop the texts that have one of these labels.", _NAMES),
    "require_emotion": Flag("Drop the texts without an emotion.", kind=bool),
    "merge_splits": Flag("Score all texts, whatever their split.", kind=bool),
    "replace": Flag("Replace a string in the texts; repeatable.", _PAIRS),
    "label_origin": Flag("Who gave the labels.", kind=Literal["human", "model", "unstated"]),
    "description": Flag("What the corpus is.", "TEXT"),
    "credit": Flag("Whom to credit.", "TEXT"),
    "terms": Flag("Its terms of use.", "TEXT"),
}


def with_flags(flags: dict[str, Flag]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the flags to a command. Those that the user gave reach it as `fields`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in flags}
            fields = {
                name: _parsed(name, flags[name], value)
                for name, value in given.items()
                if value is not None and (value is not False or name in _NEGATABLE)
            }
            command(**arguments, fields=fields)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "fields"]
        added = [_parameter(name, flag) for name, flag in flags.items()]
        vars(run)["__signature__"] = inspect.Signature([*own, *added])
        run.__annotations__ = {each.name: each.annotation for each in [*own, *added]}
        return run

    return decorate


def _spelled(name: str) -> str:
    return "--map" if name == "label_map" else "--" + name.replace("_", "-")


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    kind = list[str] if flag.metavar == _PAIRS else flag.kind
    option = typer.Option(
        _NEGATABLE.get(name) or _spelled(name), help=flag.about, metavar=flag.metavar
    )
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _parsed(name: str, flag: Flag, value: Any) -> Any:
    if name == "format":
        from ..core.specs import is_spec_file
        from ..workspace.files import absolute_reference

        return absolute_reference(value) if is_spec_file(value) else value
    if flag.metavar != _PAIRS:
        return listed(value) if flag.metavar == _NAMES else value
    entries: Iterable[str] = (
        each for entry in value for each in (listed(entry) if entry.count("=") > 1 else [entry])
    )
    pairs = [entry.split("=") for entry in entries]
    if any(len(pair) != 2 for pair in pairs):
        raise UserError(f"Write each {_spelled(name)} as OLD=NEW.")
    if len(dict(pairs)) < len({tuple(pair) for pair in pairs}):
        raise UserError(f"{_spelled(name)} gives one value two meanings.")
    return dict(pairs)


def file_and_layout(file: str, fields: dict[str, Any]) -> tuple["SourceFile", "Layout"]:
    from ..core.specs import validate_spec
    from ..corpora.spec import Dialect, Layout, SourceFile
    from ..workspace.files import absolute_reference

    if "://" not in file and not user_path(file).is_file():
        raise UserError(f"There is no file {absolute_reference(file)}.")
    dialect = {name: value for name, value in fields.items() if name in Dialect.model_fields}
    layout = {name: value for name, value in fields.items() if name not in dialect}
    source = validate_spec(SourceFile, {"path": absolute_reference(file)} | dialect, "Options")
    return source, validate_spec(Layout, layout, "Options")


def listed(names: str | None) -> list[str]:
    return [name.strip() for name in (names or "").split(",") if name.strip()]


def checked_language(code: str | None) -> str | None:
    from ..core.specs import language_code

    try:
        return code and language_code(code)
    except ValueError as error:
        raise UserError(f"--language: {error}.") from None
