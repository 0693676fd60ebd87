"""The description of one platform's or tool's export."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from ...core.specs import Spec, validate_spec
from ...workspace.spec_files import read_fields


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return pattern


def _jmespath(expression: str) -> str:
    import jmespath
    from jmespath.exceptions import JMESPathError

    try:
        jmespath.compile(expression)
    except JMESPathError:
        raise ValueError("it is not a JMESPath expression") from None
    return expression


Regex = Annotated[str, AfterValidator(_regex)]
_AS_LIST = BeforeValidator(lambda one: one if isinstance(one, list | tuple) else [one])
PAGE = "_page"
"""The name under which a description reaches the record that holds the list of records."""


class Computed(Spec):
    """A value that no single path leads to."""

    jmespath: Annotated[str, AfterValidator(_jmespath)]


class ExportFormat(Spec):
    """How to recognise an export, and where it keeps its texts."""

    name: str
    title: str = ""
    """What notices call it."""
    source: str = ""
    """Where the format is documented."""
    recognise: tuple[tuple[str, ...], ...] = ()
    """Sets of columns or dotted paths. A file that has all of any one set is of this format."""
    unless: tuple[str, ...] = ()
    """Columns that show it to be something else."""
    records: Annotated[tuple[str, ...], _AS_LIST] = ()
    """In JSON, the paths from a page to its records, through any lists."""
    lookups: dict[str, str] = {}
    """For a record's list of references, the page's list that completes them by their ids.
    For a field with one id, such as author_id, the record with that id is then at author_id_record."""
    line: Regex | None = None
    """In a log, the first line of a message. Its named groups are columns, and one is `text`."""
    last_header_row: Regex | None = None
    """A cell of the last of several header rows. A file that has one is of this format."""
    columns: dict[str, Annotated[tuple[str | Computed, ...], _AS_LIST]] = {}
    """For each column to add, the paths to try in order. In a column's name, * is any text."""
    rename: tuple[Regex, ...] = ()
    """A column whose whole name matches one of these takes the name in its first group."""
    questions: Regex | None = None
    """In a survey, the names of the columns that may hold the texts."""
    replace: dict[Regex, str] = {}
    """What to change in the text. A backslash and a number stand for a group of the pattern."""
    skip: dict[str, Annotated[tuple[dict[str, Regex], ...], _AS_LIST]] = {}
    """For each kind of row to leave out, its conditions: paths, and what all of each value matches."""
    rejected: dict[str, Regex] = {}
    """A row in which any of these columns matches gives no vote."""
    answers: Regex | None = None
    """The names of the columns that hold a row's vote."""
    repeats_text: tuple[str, ...] = ()
    """Paths that hold copies of texts, and are not stored as attributes."""
    pages_overlap: bool = False
    """Whether a record may come twice. It then counts once."""
    is_chosen: bool = False
    """Whether the user named this format, so that it need not be recognised."""

    def headers(self) -> list[tuple[str, ...]]:
        """Returns the sets of names by which a table's header row is known."""
        texts = self.columns.get("text", ()) if self.is_chosen else ()
        return [*self.recognise, *((each,) for each in texts if isinstance(each, str))]

    @model_validator(mode="after")
    def _gives_a_text(self) -> Self:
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
    return validate_spec(ExportFormat, read_fields("formats", reference), reference)
