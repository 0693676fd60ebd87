"""The schema of the YAML files that describe the export of a platform or a tool."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from ...core.specs import Spec, validate_spec
from ...workspace.spec_files import read_fields


def _check_regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return pattern


def _check_jmespath(expression: str) -> str:
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        jmespath.compile(expression)
    except JMESPathError:
        raise ValueError("it is not a JMESPath expression") from None
    return expression


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Regex = Annotated[str, AfterValidator(_check_regex)]
_AS_LIST = BeforeValidator(_as_list)
PAGE = "_page"
"""The key under which a record has the object that holds its list, for a format's paths to use."""


class Computed(Spec):
    """A value that is computed from a record by a JMESPath expression."""

    jmespath: Annotated[str, AfterValidator(_check_jmespath)]


class ExportFormat(Spec):
    """How to recognise an export, and where it keeps its texts."""

    name: str
    title: str = ""
    """The format's name in notices."""
    source: str = ""
    """Where the format is documented."""
    recognise: tuple[tuple[str, ...], ...] = ()
    """Sets of columns or dotted paths. A file that has all of any one set is of this format."""
    unless: tuple[str, ...] = ()
    """Columns that rule this format out."""
    records: Annotated[tuple[str, ...], _AS_LIST] = ()
    """In JSON, the paths from a page to its records, through any lists."""
    lookups: dict[str, str] = {}
    """For each field that refers to other records by id, the path to those records in the page.

    Each item of a list of references gains the fields of its record. For a single id, such as
    author_id, the record is put at author_id_record.
    """
    line: Regex | None = None
    """In a log, matches the first line of a message. Its named groups are columns, and one is `text`."""
    last_header_row: Regex | None = None
    """Matches a cell in the last of several header rows. A file with such a cell is of this format."""
    columns: dict[str, Annotated[tuple[str | Computed, ...], _AS_LIST]] = {}
    """For each column to add, the paths to try in order. In a column's name, * is any text."""
    rename: tuple[Regex, ...] = ()
    """A column whose whole name matches one of these takes the name in its first group."""
    questions: Regex | None = None
    """In a survey, matches the names of the columns that may hold the texts."""
    replace: dict[Regex, str] = {}
    """Substitutions to make in the text. A backslash and a number stand for a group of the pattern."""
    skip: dict[str, Annotated[tuple[dict[str, Regex], ...], _AS_LIST]] = {}
    """For each reason to leave a row out, alternative sets of paths with the patterns they must match."""
    rejected: dict[str, Regex] = {}
    """A row in which any of these columns matches gives no vote."""
    answers: Regex | None = None
    """Matches the names of the columns that hold a row's vote."""
    repeats_text: tuple[str, ...] = ()
    """Paths that hold copies of texts, and are not stored as attributes."""
    pages_overlap: bool = False
    """Whether a record may come twice. It then counts once."""
    is_chosen: bool = False
    """Whether the user named this format, so that it need not be recognised."""

    def headers(self) -> list[tuple[str, ...]]:
        """Return the sets of column names that each identify a table's header row."""
        text_sources = self.columns.get("text", ()) if self.is_chosen else ()
        return [*self.recognise, *((source,) for source in text_sources if isinstance(source, str))]

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.line and "text" not in re.compile(self.line).groupindex:
            raise ValueError("line needs a group named text, as in (?P<text>.*)")
        if not self.line and not self.questions and "text" not in self.columns:
            raise ValueError("say where the texts are, with columns.text, questions or line")
        if self.rejected and not self.answers:
            raise ValueError("with rejected, name the columns of the votes in answers")
        for pattern, replacement in self.replace.items():
            try:
                re.sub(pattern, replacement, "")
            except (re.error, IndexError) as error:
                raise ValueError(f"replace: '{replacement}' has a fault: {error}") from None
        return self


def format_spec(reference: str) -> ExportFormat:
    """Load a format by its name in the catalog, or from the path of a YAML file."""
    return validate_spec(ExportFormat, read_fields("formats", reference), reference)
