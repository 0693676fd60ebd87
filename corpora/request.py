"""The options of `ingest`, and the field through which other flows take a file."""

from typing import Annotated, Any

from pydantic.json_schema import SkipJsonSchema

from ..core.requests import Cli, Flatten, Request
from .spec import Column, CorpusOptions, CorpusSpec, Dialect, NameList, SourceFile

InputFile = Annotated[str | SourceFile, Flatten(Dialect, value_field="path"), Cli(argument=True)]
"""A path, or a path together with how the file is written."""
TEXT_OPTIONS = ("text_column", "id_column", "raw_texts", "emotions")
"""The fields of `Layout` that apply to a file without labels."""
LABEL_OPTIONS = (
    *TEXT_OPTIONS,
    "row_numbers",
    "label_column",
    "label_columns",
    "label_names",
    "label_map",
    "other_labels",
    "cell_values",
    "blanks",
)
"""The fields of `Layout` that apply to any file with labels."""


class IngestRequest(Request):
    """The options of `ingest`."""

    corpus: Annotated[
        str | SkipJsonSchema[CorpusSpec] | None, Cli(argument=True, several=True, metavar="SOURCES")
    ] = None
    """Your file, such as reviews.csv. Or a pattern, an address such as s3://bucket/*.csv, a YAML
    spec, or a built-in or stored name. A query needs none."""
    name: str | None = None
    """The corpus's name. The default is the file's, or the folder's."""
    language: Annotated[str | None, Cli(metavar="CODE")] = None
    """A language code, such as pt or en. A file needs it."""
    text_column: Column = None
    """The column or dotted path of the texts, unless it is called text or texto."""
    label_column: Column = None
    """The column with the labels, unless it has a usual name or each emotion has its own."""
    drop_columns: NameList = ()
    """Columns that must never be stored, such as names or addresses."""
    more: Annotated[CorpusOptions | None, Flatten(CorpusOptions)] = None
    """All other options. If a file needs one, the error message names it."""
    detach_labels: Annotated[bool, Cli(flags=("--detach-labels", "--yes", "-y"))] = False
    """Store the new version even if texts with added labels are missing from it."""

    def spec_fields(self) -> dict[str, Any]:
        """Return the fields of the corpus's spec that this request sets."""
        # A form sends its defaults too, and they must not override a stored corpus's settings.
        nested = self.more.model_dump(exclude_defaults=True) if self.more else {}
        own = self.model_dump(exclude={"corpus", "more", "detach_labels"})
        return nested | {name: value for name, value in own.items() if value}
