"""Where a corpus's files are and what their columns mean."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from .corpus import LabelOrigin
from .specs import Language, Spec, read_fields, validated

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Split = Literal["train", "dev", "test"]


class Download(Spec):
    url: str
    sha256: str
    file: str
    """Its place in the download cache."""


class SourceFile(Spec):
    path: str | None = None
    supplied: str | None = None
    """A file that the user puts into the download cache, as it has no public address."""
    download: Download | None = None
    member: str | None = None
    """The file to read inside a downloaded zip archive."""
    split: Split | None = None
    delimiter: str | None = Field(default=None, min_length=1, max_length=1)
    columns: tuple[str, ...] | None = None
    """Column names, for a file without a header."""
    encoding: str | None = None
    sheet: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.path, self.supplied, self.download].count(None) != 2:
            raise ValueError("give one of path, supplied and download")
        return self

    @property
    def label(self) -> str:
        return self.download.file if self.download else str(self.path or self.supplied)


def source_file(file: str | SourceFile) -> SourceFile:
    return SourceFile(path=file) if isinstance(file, str) else file


class Votes(Spec):
    """A file with a row for each annotator and text."""

    file: SourceFile
    id_column: str
    id_suffix: str = ""
    annotator_column: str
    choices: dict[str, tuple[str, ...]]
    """For each column of votes, the labels that it offers. Any other value votes for none."""
    abstention: str = ""


class Layout(Spec):
    """Columns that are not named here are looked for under their usual names."""

    text_column: str | None = None
    id_column: str | None = None
    split_column: str | None = None
    label_column: str | None = None
    label_columns: tuple[str, ...] = ()
    labels: Literal["auto", "single", "multi", "none"] = "auto"
    emotions: tuple[str, ...] = ()
    """The label set, in order. Without it, labels must be known emotion names."""
    label_names: tuple[str, ...] = ()
    """The names of labels that the file gives as 0, 1, 2 and so on."""
    label_map: dict[str, str] = {}
    """From the file's labels, or label columns, to emotions."""
    other_labels: Literal["error", "ignore"] = "error"
    keep_neutral: bool = False
    """Scores neutral as a label of its own in a multi-label corpus."""
    cell_values: dict[str, Literal["present", "absent", "not annotated"]] = {}

    @model_validator(mode="after")
    def _has_one_label_form(self) -> Self:
        if self.label_column and self.label_columns:
            raise ValueError("give either one label column or a column for each emotion, not both")
        return self


class Expected(Spec):
    """Counts that the corpus must have to pass validation."""

    texts: int | None = None
    splits: dict[Split, int] = {}
    emotions: dict[str, int] = {}


class CorpusSpec(Layout):
    name: Name
    language: Language
    files: tuple[SourceFile, ...] = Field(min_length=1)
    description: str = ""
    credit: str = ""
    terms: str = ""
    label_origin: LabelOrigin = "unstated"
    where: str | None = None
    """A SQL condition on the file's columns, which are all text."""
    group_column: str | None = None
    """Texts with one value here, such as an author, share a fold and count as one piece of evidence."""
    min_words: int = 0
    drop_labels: tuple[str, ...] = ()
    """Drops the texts whose label cell is one of these."""
    require_emotion: bool = False
    """Drops the texts in which none of `emotions` is present."""
    merge_splits: bool = False
    """Scores all texts, and keeps their split as the attribute `source_split`."""
    replace: dict[str, str] = {}
    votes: Votes | None = None
    expect: Expected = Expected()


def corpus_spec(reference: str) -> CorpusSpec:
    return validated(CorpusSpec, read_fields("corpora", reference), reference)
