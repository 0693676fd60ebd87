"""Where a corpus's files are, how they are written, and what their columns mean."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from ..core.labels import LabelOrigin
from ..core.options import option
from ..core.requests import COMMA_LIST, Cli, SecretName
from ..core.specs import Language, Name, Spec
from .expected import Expected, Split

Quoting = Literal["standard", "none", "backslash"]
MatchBy = Literal["auto", "id", "text"]
"""How the rows of a sheet or of imported predictions are matched to a corpus's items."""
Column = Annotated[str | None, Cli(metavar="COLUMN")]
"""An optional field that names a column, or a dotted path into one."""
NameList = Annotated[tuple[str, ...], COMMA_LIST]
"""A field with several names, which the command line separates by commas."""


def _parse_delimiter(spelled: str) -> str:
    character = "\t" if spelled in ("tab", r"\t") else spelled
    if len(character) != 1 or character in '"\\\r\n\0':
        raise ValueError("give one character other than a quote or a backslash, or the word tab")
    return character


class Dialect(Spec):
    """How a file is written. Each option is needed only where it cannot be detected."""

    encoding: str | None = None
    """The encoding, unless it is UTF-8, Windows-1252, or UTF-16 with a byte order mark."""
    delimiter: Annotated[str, AfterValidator(_parse_delimiter)] | None = None
    """The character between cells, or the word tab."""
    quoting: Quoting | None = None
    """standard: as spreadsheets write. none: quotes are text. backslash: a quote is escaped."""
    columns: Annotated[tuple[str, ...] | None, COMMA_LIST] = None
    """Column names, for a file without a header."""
    header_row: PositiveInt | None = None
    """The row that names the columns."""
    sheet: str | None = None
    """The name of the worksheet to read."""
    records: str | None = None
    """The key or dotted path of a JSON file, or of each of its lines, that holds the records."""
    member: str | None = None
    """The file to read in a zip archive, or a pattern."""
    format: str | None = None
    """The platform export that the file is: a built-in format's name, or a YAML file.

    `auto` detects it, and `none` reads a plain table.
    """

    @model_validator(mode="after")
    def _check_one_header(self) -> Self:
        if self.columns and self.header_row:
            raise ValueError("give either the columns' names or the header's row, not both")
        return self


class Download(Spec):
    """A public file, and the checksum that it must have."""

    url: str
    sha256: str
    file: str
    """Its relative path in the download cache."""


class SourceFile(Dialect):
    """Where one of a corpus's files comes from, and how it is written."""

    path: str | None = None
    """A file. For a corpus, also an address, a zip archive or a pattern such as posts/*.csv."""
    supplied: str | None = None
    """A file that the user puts into the download cache, as it has no public address."""
    download: Download | None = None
    """A public file to download."""
    split: Split | None = None
    """The split of all of the file's rows."""

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        origins = (self.path, self.supplied, self.download)
        if sum(origin is not None for origin in origins) != 1:
            raise ValueError("give one of path, supplied and download")
        return self

    @property
    def label(self) -> str:
        """The file's name in messages."""
        return self.download.file if self.download else str(self.path or self.supplied)


def source_file(file: Any) -> SourceFile:
    """Turn a plain path into a `SourceFile`, and pass anything else through."""
    return SourceFile(path=file) if isinstance(file, str) else file


class Votes(Spec):
    """A file of annotators' individual votes. The corpus's own files still give the gold labels."""

    file: Annotated[SourceFile, BeforeValidator(source_file)]
    """The file, with a row for each annotator and text."""
    id_column: str
    """The column with the id of each vote's text."""
    id_suffix: str = ""
    """What to append to those ids, so that they equal the corpus's."""
    annotator_column: str
    """The column that names the annotator."""
    choices: dict[str, tuple[str, ...]]
    """For each column of votes, the labels that it offers. One with a single label may hold 0/1."""
    abstention: str = ""
    """The cell value by which an annotator declines to answer."""


class Layout(Spec):
    """Which columns hold a file's texts, ids and labels, and what their cells mean.

    A column that is not named here is looked for under its usual names.
    """

    text_column: Column = None
    """The column or dotted path of the texts, unless it is called text or texto."""
    id_column: Column = None
    """The column with the ids, unless it is called id."""
    row_numbers: bool = False
    """Numbers the rows from 1, in place of the file's ids."""
    raw_texts: bool | None = None
    """Keeps HTML escapes, mojibake and placeholders such as [deleted] as they are."""
    split_column: Column = None
    """The column that holds train, dev or test."""
    label_column: Column = None
    """The column that names each text's labels."""
    label_columns: NameList = ()
    """One column for each emotion."""
    labels: Literal["auto", "single", "multi", "none"] = "auto"
    """Whether each text has one label, any number of them, or none."""
    emotions: NameList = ()
    """The label set, in order. Without it, labels must be known emotion names."""
    label_names: NameList = ()
    """The names of labels that the file gives as 0, 1, 2, or as the places of a vector."""
    label_map: dict[str, str] = {}
    """Renames the file's labels, or its label columns, to emotions."""
    other_labels: Literal["error", "ignore"] = "error"
    """What to do with a label that is not known."""
    keep_neutral: bool = False
    """Scores neutral as a label of its own in a multi-label corpus."""
    cell_values: dict[str, Literal["present", "absent", "not annotated"]] = {}
    """What other values in a label column mean: present, absent or 'not annotated'."""
    blanks: Literal["absent", "unannotated"] | None = None
    """What an empty label cell or an empty list means."""
    annotator_column: Column = None
    """Names the annotator, in a file with a row for each annotator and text."""
    present_from: float | None = None
    """For intensities: an emotion is present from this value."""

    def named_columns(self) -> list[str]:
        """Return the columns that these options name. Each may be a dotted path."""
        names = [
            self.text_column,
            self.id_column,
            self.split_column,
            self.label_column,
            self.annotator_column,
            *self.label_columns,
        ]
        return [name for name in names if name]

    @model_validator(mode="after")
    def _check_one_label_form(self) -> Self:
        if self.label_column and self.label_columns:
            raise ValueError("give either one label column or a column for each emotion, not both")
        if self.row_numbers and self.id_column:
            raise ValueError("give either an id column or row numbers, not both")
        return self


class CorpusOptions(Dialect, Layout):
    """All options for reading a corpus. A file's own dialect options override these."""

    each_file: Literal["auto", "part", "split", "emotion", "annotator"] = "auto"
    """What each of several files stands for. Its name then says which split, emotion or annotator."""
    description: str = ""
    """A description of the corpus."""
    credit: str = ""
    """Whom to credit for the corpus."""
    terms: str = ""
    """The corpus's terms of use."""
    label_origin: LabelOrigin = "unstated"
    """Whether people or a model gave the labels."""
    annotator_columns: NameList = ()
    """Columns that each hold one person's label. The majority is the gold label."""
    combine: Literal["any"] | None = None
    """With `any`, an emotion is present if any of the label columns names it."""
    where: str | None = None
    """Keeps the rows that meet this SQL condition on the file's columns, which are all text."""
    group_column: Column = None
    """A column such as the author. Texts with the same value share a fold, and are one cluster."""
    drop_columns: NameList = ()
    """Columns that must never be stored, such as names or addresses."""
    min_words: NonNegativeInt = 0
    """Keeps only the texts with this many words or more."""
    drop_labels: NameList = ()
    """Drops the texts whose label cell is one of these."""
    require_emotion: bool = False
    """Drops the texts in which none of `emotions` is present."""
    merge_splits: bool = False
    """Scores all texts, and keeps their split as the attribute `source_split`."""
    replace: dict[Annotated[str, StringConstraints(min_length=1)], str] = {}
    """Replaces these strings in the texts."""
    votes: Annotated[Votes | None, Cli(omit=True)] = None
    """A file with each annotator's votes, beside the gold labels."""
    expect: Annotated[Expected, Cli(omit=True)] = Expected()
    """What the corpus must be like to pass validation."""
    query: Annotated[str | None, Cli(metavar="SQL")] = None
    """A SELECT on your own database, whose rows are read in place of files."""
    database_env: SecretName = None
    """The name of the environment variable that holds that database's URL."""
    database_secret: SecretName = None
    """The name of a Prefect Secret that holds the URL, in place of a variable."""
    cursor_column: Column = None
    """A column of the query that changes whenever its row does, such as updated_at. Later readings
    then fetch only the new and changed rows."""
    subset: Annotated[str | None, Cli(metavar="NAME")] = None
    """The subset, or configuration, of a dataset on the Hugging Face hub."""


class CorpusSpec(CorpusOptions):
    """A corpus's name, language and files or query, and how to read them."""

    name: Name
    language: Language
    files: tuple[Annotated[SourceFile, BeforeValidator(source_file)], ...] = ()
    named_after: SkipJsonSchema[str | None] = None
    """The file that gave the name, if the user gave none."""
    is_frame: SkipJsonSchema[bool] = False
    """Whether its file is a temporary one that carries a DataFrame."""

    @field_validator("files", mode="before")
    @classmethod
    def _accept_single_file(cls, files: Any) -> Any:
        return [files] if isinstance(files, str) else files

    @model_validator(mode="after")
    def _check_files_or_query(self) -> Self:
        if bool(self.files) == bool(self.query):
            raise ValueError(f"give either files or {option('query')}")
        if bool(self.database_env) + bool(self.database_secret) != bool(self.query):
            raise ValueError(
                f"{option('query')} goes with one of {option('database_env')} and "
                f"{option('database_secret')}"
            )
        if self.cursor_column and not self.query:
            raise ValueError(f"{option('cursor_column')} goes with {option('query')}")
        return self

    @model_validator(mode="after")
    def _check_one_source_of_votes(self) -> Self:
        sources_of_votes = [
            self.annotator_columns,
            self.annotator_column,
            self.each_file == "annotator",
            self.votes,
        ]
        if sum(map(bool, sources_of_votes)) > 1:
            raise ValueError("give the annotators in one way: as columns, rows, files or votes")
        if self.annotator_columns and (self.label_column or self.label_columns):
            raise ValueError("the annotator columns hold the labels, so name no label column")
        return self
