"""Where a corpus's files are, how they are written, and what their columns mean."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from ..core.labels import LabelOrigin
from ..core.specs import Language, Name, Spec

MAX_FILE_BYTES = 20 * 2**30
Split = Literal["train", "dev", "test"]
Quoting = Literal["standard", "none", "backslash"]
MatchBy = Literal["auto", "id", "text"]


def _delimiter(spelled: str) -> str:
    character = "\t" if spelled in ("tab", r"\t") else spelled
    if len(character) != 1 or character in '"\\\r\n\0':
        raise ValueError("give one character other than a quote or a backslash, or the word tab")
    return character


class Dialect(Spec):
    """How a file is written. It is needed only where the file has two readings."""

    encoding: str | None = None
    """If it is not UTF-8, Windows-1252 or marked UTF-16."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """The character between cells, or the word tab."""
    quoting: Quoting | None = None
    """standard: as spreadsheets write. none: quotes are text. backslash: a quote is escaped."""
    columns: tuple[str, ...] | None = None
    """Column names, for a file without a header."""
    header_row: PositiveInt | None = None
    """The row that names the columns."""
    sheet: str | None = None
    """The workbook's sheet."""
    records: str | None = None
    """The key or dotted path of a JSON file, or of each of its lines, that holds the records."""
    member: str | None = None
    """The file to read in a zip archive, or a pattern."""
    format: str | None = None
    """auto recognises a platform's export, and none does not. Or a format's name or YAML file."""

    @model_validator(mode="after")
    def _has_one_header(self) -> Self:
        if self.columns and self.header_row:
            raise ValueError("give either the columns' names or the header's row, not both")
        return self


class Download(Spec):
    url: str
    sha256: str
    file: str
    """Its place in the download cache."""


class SourceFile(Dialect):
    path: str | None = None
    """A file. For a corpus, also a zip archive or a pattern such as posts/*.csv."""
    supplied: str | None = None
    """A file that the user puts into the download cache, as it has no public address."""
    download: Download | None = None
    split: Split | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.path, self.supplied, self.download].count(None) != 2:
            raise ValueError("give one of path, supplied and download")
        return self

    @property
    def label(self) -> str:
        return self.download.file if self.download else str(self.path or self.supplied)


def source_file(file: Any) -> SourceFile:
    return SourceFile(path=file) if isinstance(file, str) else file


class Votes(Spec):
    """Single votes, kept beside gold labels that the corpus's own files give."""

    file: Annotated[SourceFile, BeforeValidator(source_file)]
    """It has a row for each annotator and text."""
    id_column: str
    id_suffix: str = ""
    annotator_column: str
    choices: dict[str, tuple[str, ...]]
    """For each column of votes, the labels that it offers. One with a single label may hold 0/1."""
    abstention: str = ""


class Layout(Spec):
    """Columns that are not named here are looked for under their usual names."""

    text_column: str | None = None
    id_column: str | None = None
    row_numbers: bool = False
    """Numbers the rows from 1, in place of the file's ids."""
    raw_texts: bool | None = None
    """Keeps HTML escapes, mojibake and placeholders such as [deleted] as they are."""
    split_column: str | None = None
    label_column: str | None = None
    label_columns: tuple[str, ...] = ()
    labels: Literal["auto", "single", "multi", "none"] = "auto"
    emotions: tuple[str, ...] = ()
    """The label set, in order. Without it, labels must be known emotion names."""
    label_names: tuple[str, ...] = ()
    """The names of labels that the file gives as 0, 1, 2, or as the places of a vector."""
    label_map: dict[str, str] = {}
    """From the file's labels, or label columns, to emotions."""
    other_labels: Literal["error", "ignore"] = "error"
    keep_neutral: bool = False
    """Scores neutral as a label of its own in a multi-label corpus."""
    cell_values: dict[str, Literal["present", "absent", "not annotated"]] = {}
    """What other values in a label column mean."""
    blanks: Literal["absent", "unannotated"] | None = None
    """What an empty label cell or an empty list means."""
    annotator_column: str | None = None
    """Names the annotator, in a file with a row for each annotator and text."""
    present_from: float | None = None
    """For intensities: an emotion is present from this value."""

    def named_columns(self) -> list[str]:
        """Returns the columns that its options name. Each may be a dotted path."""
        single = [self.text_column, self.id_column, self.split_column, self.label_column]
        return [name for name in (*single, self.annotator_column, *self.label_columns) if name]

    @model_validator(mode="after")
    def _has_one_label_form(self) -> Self:
        if self.label_column and self.label_columns:
            raise ValueError("give either one label column or a column for each emotion, not both")
        if self.row_numbers and self.id_column:
            raise ValueError("give either an id column or row numbers, not both")
        return self


class Expected(Spec):
    """Counts that the corpus must have to pass validation."""

    texts: int | None = None
    splits: dict[Split, int] = {}
    emotions: dict[str, int] = {}


class CorpusOptions(Dialect, Layout):
    """The dialect holds for each file that does not give its own."""

    each_file: Literal["auto", "part", "split", "emotion", "annotator"] = "auto"
    """What each of several files holds. Its name then says which one."""
    description: str = ""
    credit: str = ""
    terms: str = ""
    label_origin: LabelOrigin = "unstated"
    annotator_columns: tuple[str, ...] = ()
    """Columns that each hold one person's label. The majority is the gold label."""
    combine: Literal["any"] | None = None
    """Lets any of several label columns make an emotion present."""
    where: str | None = None
    """A SQL condition on the file's columns, which are all text."""
    group_column: str | None = None
    """Texts with one value here, such as an author, share a fold and count as one piece of evidence."""
    drop_columns: tuple[str, ...] = ()
    """Columns that must never be stored, such as names or addresses."""
    min_words: NonNegativeInt = 0
    drop_labels: tuple[str, ...] = ()
    """Drops the texts whose label cell is one of these."""
    require_emotion: bool = False
    """Drops the texts in which none of `emotions` is present."""
    merge_splits: bool = False
    """Scores all texts, and keeps their split as the attribute `source_split`."""
    replace: dict[Annotated[str, StringConstraints(min_length=1)], str] = {}
    """Replaces these strings in the texts."""
    votes: Votes | None = None
    expect: Expected = Expected()


class CorpusSpec(CorpusOptions):
    name: Name
    language: Language
    files: tuple[Annotated[SourceFile, BeforeValidator(source_file)], ...] = Field(min_length=1)
    named_after: SkipJsonSchema[str | None] = None
    """The file that gave the name, if the user gave none."""
    is_frame: SkipJsonSchema[bool] = False
    """Whether its file only carries a DataFrame, and will be gone."""

    @field_validator("files", mode="before")
    @classmethod
    def _may_be_one(cls, files: Any) -> Any:
        return [files] if isinstance(files, str) else files

    @model_validator(mode="after")
    def _has_one_source_of_votes(self) -> Self:
        ways = [self.annotator_columns, self.annotator_column, self.each_file == "annotator"]
        if sum(map(bool, [*ways, self.votes])) > 1:
            raise ValueError("give the annotators in one way: as columns, rows, files or votes")
        if self.annotator_columns and (self.label_column or self.label_columns):
            raise ValueError("the annotator columns hold the labels, so name no label column")
        return self
